#pragma once

namespace repjudge {

// From now on, Ctrl-C and SIGTERM ask the work to stop. If it does not soon, the process ends.
void catch_stop_signals();

// Gives the work as long as it needs to stop. A second signal ends the process.
void let_work_finish_on_stop();

// Makes it as if `signal` had come.
void request_stop(int signal);

// The signal that asked to stop, or 0.
int stop_signal();

// Ends the process by that signal, which tells a calling shell to stop its script too.
[[noreturn]] void die_by_stop_signal();

}  // namespace repjudge
