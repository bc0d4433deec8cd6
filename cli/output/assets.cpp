#include "cli/output/assets.hpp"

#define RLRUN_FILE(path) ".incbin \"" RLRUN_ASSETS path "\"\n"
#define RLRUN_TEXT(name, files) \
  asm(".pushsection .rodata\n.global " name "\n" name ":\n" files ".byte 0\n.popsection")

RLRUN_TEXT("rlrun_completion", RLRUN_FILE("completion.bash"));
RLRUN_TEXT("rlrun_page", RLRUN_FILE("dashboard/page/page.html"));
RLRUN_TEXT("rlrun_page_style", RLRUN_FILE("dashboard/page/page.css"));
RLRUN_TEXT("rlrun_page_script",
           RLRUN_FILE("dashboard/page/elements.js") RLRUN_FILE("dashboard/page/graph.js")
               RLRUN_FILE("dashboard/page/charts.js") RLRUN_FILE("dashboard/page/panels.js")
                   RLRUN_FILE("dashboard/page/trials.js") RLRUN_FILE("dashboard/page/samples.js")
                       RLRUN_FILE("dashboard/page/main.js"));
