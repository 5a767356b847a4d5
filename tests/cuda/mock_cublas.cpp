// libcublas on the mock driver's memory, which does compute its products. It is built on NVIDIA's
// header, unlike the plug-in.

#include <algorithm>
#include <utility>

#include <cublas_v2.h>

#include "mock.hpp"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  CUstream stream = nullptr;
};

namespace {

using mock::state;

bool is_in_current_context(const void* object) {
  const auto found = state().alive.find(object);
  return state().require(
      found != state().alive.end() && found->second == mock::context_stack().back(),
      "cuBLAS gets an object that is dead, or of another context");
}

bool is_cublas_due_to_fail() { return state().cublas_calls_until_failure-- == 0; }

/// Item (i, j) of op(matrix), which is stored column by column.
float item_of(const float* matrix, int leading, cublasOperation_t op, int i, int j) {
  return op == CUBLAS_OP_N ? matrix[i + j * leading] : matrix[j + i * leading];
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "a mock failure"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  const std::scoped_lock lock(mock::state_mutex());
  if (is_cublas_due_to_fail()) return CUBLAS_STATUS_ALLOC_FAILED;
  *handle = new cublasContext;
  state().alive[*handle] = mock::context_stack().back();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const std::scoped_lock lock(mock::state_mutex());
  if (is_in_current_context(handle) && handle->stream != nullptr) {
    is_in_current_context(handle->stream);
  }
  state().alive.erase(handle);
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  const std::scoped_lock lock(mock::state_mutex());
  if (is_cublas_due_to_fail()) return CUBLAS_STATUS_NOT_INITIALIZED;
  state().require(std::exchange(handle->stream, stream) == nullptr, "streams share a handle");
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const float* alpha,
                           const float* a, int lda, const float* b, int ldb, const float* beta,
                           float* c, int ldc) {
  const std::scoped_lock lock(mock::state_mutex());
  if (is_cublas_due_to_fail()) return CUBLAS_STATUS_EXECUTION_FAILED;
  if (!is_in_current_context(handle) || !is_in_current_context(handle->stream)) {
    return CUBLAS_STATUS_NOT_INITIALIZED;
  }
  if (std::min({m, n, k}) < 0 || lda < std::max(1, transa == CUBLAS_OP_N ? m : k) ||
      ldb < std::max(1, transb == CUBLAS_OP_N ? k : n) || ldc < std::max(1, m)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      float sum = 0;
      for (int l = 0; l < k; ++l) {
        sum += item_of(a, lda, transa, i, l) * item_of(b, ldb, transb, l, j);
      }
      // With a beta of zero, C need not hold numbers.
      c[i + j * ldc] = *alpha * sum + (*beta == 0 ? 0 : *beta * c[i + j * ldc]);
    }
  }
  state().products.push_back(handle->stream);
  return CUBLAS_STATUS_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
