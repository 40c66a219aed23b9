#version 450
layout(binding = 0) buffer Data { uint v[2]; };

void main() {
  float nan = uintBitsToFloat(v[0] | 0x7fc00000u);
  v[1] = !(nan > 0.0) ? 2 : 3;
}
