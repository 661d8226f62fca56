// Package scheduler decides which slot runs which tasks. [Plan] is a pure function: it has no clock,
// store or randomness, and leaves its arguments unchanged.
//
// Every plan keeps these promises:
//
//   - No slot is given twice, and no worker is empty.
//   - Each task is on one worker, on a machine that has its labels and is the one it is pinned to, or
//     it is waiting with a reason. The tasks of an executor stay together, unless pins part them.
//   - A job that is not being reshaped keeps its workers as they are, except that one may take in
//     homeless tasks when no slot is free for them.
//   - A reshaped job is even over its workers and spread over machines, and keeps as many executors as
//     that allows in the slots that they had. It is placed whole or not at all.
//   - Planning again after applying a plan changes nothing.
//
// Unlike Storm's default scheduler, it gives a job more workers than it asked for if its placement
// needs more machines than that.
package scheduler
