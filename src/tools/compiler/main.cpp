#include "weft/tools/compiler/wrapper.h"

int main(int argc, char** argv) { return weft::compiler::run({WEFT_WRAPPER}, argc, argv); }
