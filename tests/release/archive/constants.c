/* Includes only the constants, so a changed shader must not compile it again. */
#include "embedded_entries.h"

const unsigned entry_count = all_count, generated_entry = all_generated_spv;
