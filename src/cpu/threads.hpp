// Threads that live for one call. A pool would be quicker to start, but OpenMP's hangs in a process that
// forks, as Python's multiprocessing does.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

namespace bitfold {

/// `requested`, or for 0 the cores that this process may use.
unsigned thread_limit(unsigned requested);

/// Runs numbered tasks on several threads, which draw them in rising order.
class Crew {
 public:
  /// Calls task(number, thread) for each number, on the caller's thread among others. The first exception
  /// stops the rest, and is thrown from here.
  void run(std::size_t task_count, unsigned thread_count,
           const std::function<void(std::size_t, unsigned)>& task);

  /// A step that tasks take one at a time, in the order of their numbers. Every task must take it.
  struct Step {
    std::size_t next = 0;
  };
  void in_order(Step& step, std::size_t number, const std::function<void()>& action);

 private:
  struct Cancelled {};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr failure_;
};

}  // namespace bitfold
