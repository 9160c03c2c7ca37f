// Runs the .dag files of this folder.
#include "text_runner.h"

int main(int argc, char** argv) { return limb::dag::testing::runTextTests(argc, argv); }
