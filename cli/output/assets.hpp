// Declares the data files that are embedded in the executable, so that `rlrun` ships as one file.
#pragma once

// NOLINTBEGIN(modernize-avoid-c-arrays): their lengths are known only to the assembler
extern "C" [[gnu::visibility("hidden")]] const char rlrun_completion[], rlrun_page[],
    rlrun_page_style[], rlrun_page_script[];
// NOLINTEND(modernize-avoid-c-arrays)
