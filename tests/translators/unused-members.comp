#version 450
struct Lamp { uvec4 place; uvec4 glow; uvec4 aim; };
layout(binding = 0) buffer Data { uint v[4]; };
layout(binding = 1) uniform Scene { uvec4 first; Lamp lamps[2]; uvec4 last; };

void main() { v[1] = lamps[v[0] & 1].glow.x; }
