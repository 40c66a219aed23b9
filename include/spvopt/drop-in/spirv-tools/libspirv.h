// Stands in for the header of this name in SPIRV-Tools.

#include "from_spvopt.hpp"
