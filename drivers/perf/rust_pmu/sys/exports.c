// SPDX-License-Identifier: GPL-2.0
/* Exports the crate's symbols, which Kbuild lists, to the drivers. */

#include <linux/export.h>

#include "exports_generated.h"
