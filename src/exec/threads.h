// The pool that large kernels are spread over.
#pragma once

#include <cstdint>
#include <functional>

namespace seamjit::exec {

// The calling thread included. At first, the cores that affinity and the container's quota allow.
int NumThreads();
void SetNumThreads(int count);

// Runs `body` for each index below `count`, on this thread and on any others that are free. The
// same index tends to get the same thread each time. `body` must neither throw nor touch Python.
void ParallelFor(int64_t count, const std::function<void(int64_t)>& body);

// How often this thread has shared work with others.
int64_t SharedJobs();

}  // namespace seamjit::exec
