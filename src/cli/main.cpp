#include "cli/command.h"

int main(int argc, char** argv) { return repjudge::command_main({argv + 1, argv + argc}); }
