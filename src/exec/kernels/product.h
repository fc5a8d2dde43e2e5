// Stacks of matrix products on raw memory: who computes them, and how they are spread over threads.
#pragma once

#include <span>

#include "exec/kernels/array_kernels.h"
#include "interp/kinds.h"

namespace seamjit::exec {

// Strides count bytes. Every field is one word, so that machine code can lay these out.
struct Product {
  struct Operand {
    char* data;
    int64_t row_stride;
    int64_t column_stride;
  };
  int64_t dtype;  // A Kind.
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Operand a;
  Operand b;
  Operand out;  // New memory, with contiguous rows.
};

struct BatchAxis {
  int64_t extent;
  int64_t a_stride;
  int64_t b_stride;
  int64_t out_stride;
};

// Needs the GIL, and releases it during a long product. Returns as a KernelFunction does, and fails
// if the result is not finite, since NumPy may warn. The number of threads never changes a result.
int64_t RunProduct(const Product& product, std::span<const BatchAxis> batch = {});

// Words: a Product, the number of batch axes, and each BatchAxis.
int64_t ProductKernel(interp::Word* words);
// Words: two Products of one dtype, without batch axes. The second may read the first's result.
// Two products of one large matrix with vectors read it once, where their order allows.
int64_t ProductPairKernel(interp::Word* words);
// Words: length, then the data and stride of each vector. Leaves the sum in the first word.
template <typename Scalar>
int64_t DotKernel(interp::Word* words);

}  // namespace seamjit::exec
