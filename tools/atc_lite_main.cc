#include "omlite/tools/convert/convert_command.h"

int main(int argc, char** argv) { return omlite::tools::RunAtcLite(argc, argv); }
