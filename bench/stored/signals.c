#include <math.h>
#include <stdint.h>
#include <stdio.h>
#define APART __attribute__((noinline))
enum { SIZE = 2000 };

APART void diffuse(double* to, const double* from, long n) {
  for (long i = 1; i < n - 1; i++) to[i] = from[i] + 0.25 * (from[i - 1] - 2 * from[i] + from[i + 1]);
}

APART long count_above(const double* values, long n, double level) {
  long count = 0;
  for (long i = 0; i < n; i++) count += fabs(values[i]) > level;
  return count;
}

APART void fade(uint8_t* pixels, const uint8_t* overlay, long n, long weight) {
  for (long i = 0; i < n; i++) pixels[i] = (uint64_t)(pixels[i] * (256 - weight) + overlay[i] * weight) >> 8;
}

int main(void) {
  static double first[SIZE], second[SIZE];
  static uint8_t pixels[SIZE], overlay[SIZE];
  double *now = first, *later = second;
  for (int i = 1; i <= SIZE; i++)
    now[i - 1] = i * 37 % 101 - 50.0, pixels[i - 1] = i % 256, overlay[i - 1] = i * 7 % 256;
  long above = 0, brightness = 0;
  for (long round = 1; round <= 100000; round++) {
    now[round * 13 % SIZE] = round % 100 - 49.5;
    diffuse(later, now, SIZE);
    double* older = now;
    now = later, later = older;
    above += count_above(now, SIZE, 1.0);
    overlay[round % SIZE] = round % 251;
    fade(pixels, overlay, SIZE, round % 256);
    brightness += pixels[round * 7 % SIZE];
  }
  printf("%.6f %ld %ld\n", now[776], above, brightness);
}
