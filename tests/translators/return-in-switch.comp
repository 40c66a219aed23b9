#version 450
layout(binding = 0) buffer Data { uint v[32]; };

uint pick(uint key) {
  switch (key % 3) {
    case 0: return v[8];
    case 1:
      switch (v[9] & 1) {
        case 0: return v[10];
      }
      v[11] += 1;
      break;
  }
  v[12] += 1;
  return 7;
}

void main() {
  for (uint i = 0; i < 4; i++) v[i + 20] = pick(v[i]) + pick(v[i + 4]);
}
