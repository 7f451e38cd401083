#include "team.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace fewgenes {

bool has_openmp() {
#ifdef _OPENMP
  return true;
#else
  return false;
#endif
}

// An exception must not leave a parallel region, so the first is kept for the caller and the rest of the team stops.
void Team::attempt(const std::function<void()>& work) noexcept {
  try {
    work();
  } catch (const Stopped&) {
    stopping_ = true;
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
    stopping_ = true;
  }
}

bool Team::run(int threads, const Poll& poll, const std::function<void(Team&)>& job) {
  Team team(std::max(threads, 1));
  bool finished = false;
  const auto work = [&] {
    job(team);
    finished = true;
  };
  if (team.threads_ == 1 && !poll) {
    team.attempt(work);
  } else {
    // libgomp keeps a pool for each thread that opens a region, and a forked child waits for ever on the pool that it
    // inherits. A thread of our own takes its pool with it when it ends, and leaves the caller free to poll.
    std::thread leader([&] {
      team.attempt(work);
      const std::scoped_lock lock(team.mutex_);
      team.ended_ = true;
      team.wake_.notify_one();
    });
    const auto wait = [&] {
      std::unique_lock lock(team.mutex_);
      if (!team.ended_) team.wake_.wait_for(lock, std::chrono::milliseconds(50));
      return !team.ended_;
    };
    team.attempt([&] {
      while (wait()) {
        if (poll && !poll()) throw Stopped();
      }
    });
    leader.join();
  }
  if (team.failure_) std::rethrow_exception(team.failure_);
  return finished;
}

void Team::for_each(std::size_t count, const std::function<void(std::size_t, int)>& body) {
  std::atomic<std::size_t> next = 0;
  std::atomic<int> joined = 0;
  const auto share = [&] {
    const int thread = joined++;
    for (std::size_t index = next++; index < count; index = next++) {
      check();
      body(index, thread);
    }
  };
  if (threads_ == 1 || count <= 1) {
    share();
    return;
  }
#ifdef _OPENMP
#pragma omp parallel num_threads(threads_)
#endif
  attempt(share);
  check();
}

}  // namespace fewgenes
