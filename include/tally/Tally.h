// All of Tally's C++ API.

#ifndef TALLY_TALLY_H
#define TALLY_TALLY_H

#include "tally/Cache.h"
#include "tally/KernelBuilder.h"
#include "tally/KernelFile.h"
#include "tally/Library.h"
#include "tally/Partial.h"

#endif // TALLY_TALLY_H
