#version 450
layout(binding = 0) buffer Data { uint u[8]; int s[8]; float f[4]; };

void main() {
  uint high = u[0] | 0x80000000u;
  int negative = s[0] | (-2147483647 - 1);
  f[0] = float(int(high));
  f[1] = float(uint(negative));
  s[1] = int(high) >> 3;
  u[1] = uint(negative) >> 3;
  s[2] = int(high) / 5;
  u[2] = uint(negative) % 5;
  s[3] = min(int(high), 1) + abs(int(high | 1));
  u[3] = u[4] < 9 ? uint(negative) << 1 : high;
  u[5] = int(high) < 1 ? 2 : 3;
  uint count = uint(bitCount(high));
  s[4] = int(count) + 1;
}
