// Ctrl-C as a request to stop, so that it costs no finished work.
#pragma once

namespace rlrun::rl {

/// Makes the first SIGINT act as SIGTERM does, once the command checks for stop requests. Before
/// that, and on a second SIGINT, the process ends at once.
void stop_on_interrupt();
/// Ends this process by SIGINT if one has come, so that a shell also ends the script around it.
void end_if_interrupted();

}  // namespace rlrun::rl
