#version 450
#extension GL_EXT_control_flow_attributes : require
layout(constant_id = 0) const int LIGHTS = 4;
layout(binding = 0) uniform Scene {
    vec4 direction[8];
    vec4 tint[8];
    float fog;
};
layout(binding = 1) uniform sampler2D albedo;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;

float wrap(float cosine) {
    float light = 0.1;
    if (cosine > 0.0)
        light = cosine;
    return light;
}

void main() {
    float light[8];
    float total = 0.0;
    [[unroll]] for (int i = 0; i < LIGHTS; i++) {
        light[i] = wrap(dot(normalize(normal), direction[i].xyz));
        total += light[i];
    }
    vec3 sum = vec3(0.0);
    [[unroll]] for (int i = 0; i < LIGHTS; i++)
        sum += min(light[i] / total, 0.5) * tint[i].rgb;
    color = vec4(mix(sum * texture(albedo, uv).rgb, vec3(0.5), fog), 1.0);
}
