// Catch2 2 is only a header, whose code goes where this is defined.
#define CATCH_CONFIG_RUNNER
#include "testing.h"

// NOLINTNEXTLINE(bugprone-exception-escape): Catch2 throws only if it cannot open its report
int main(int count, char** words) { return Catch::Session().run(count, words); }
