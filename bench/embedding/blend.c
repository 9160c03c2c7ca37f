/* The C function that the embedding measures call. */
double blend(double x, long long n) { return x + (double)(n & 7); }
