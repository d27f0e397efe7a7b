#include "cli/command_line.hpp"

int main(int argc, char** argv) { return exactile::cli::main(argc, argv); }
