// Brings rlrun and the working folder to a remote head's host, and the results back.
#pragma once

#include "launchers/remote/remote_head.hpp"

namespace rlrun::remote {

/// Runs the set-up commands on the head's host, and makes the cluster's folder there. Returns its
/// path.
std::string prepare_host(const RemoteHead& remote, const Words& set_up);

/// Copies rlrun, and the working folder's files that are newer here. If `program` is a driver from
/// outside that folder, it is copied too. Returns the program's command line for that host.
/// The folder must have passed `check_working_folder`.
Words bring_files(const RemoteHead& remote, Words program);

/// Copies the files that have changed there, unless they are newer here. If the head's host cannot
/// be reached, the second host's copy serves, and the function returns false. `is_last` means that
/// the host's files are about to go, so those that were skipped get a folder of their own here.
bool fetch_results(const RemoteHead& remote, bool is_last = false);

/// Copies the cluster's log into this host's RLRUN_HOME.
void fetch_log(const RemoteHead& remote);

}  // namespace rlrun::remote
