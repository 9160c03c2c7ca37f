// Names the machine that Limb is built for.
#pragma once

#include "isel/x64/cpu_level.h"
