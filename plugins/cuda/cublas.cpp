#include "cublas.hpp"

#include <bit>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cublas_abi.hpp"
#include "memory.hpp"

namespace lockstep::cuda {
namespace {

struct cublas_api {
  shared_library library;

  LOCKSTEP_IMPORT(cublasGetStatusString);
  LOCKSTEP_IMPORT(cublasCreate_v2);
  LOCKSTEP_IMPORT(cublasDestroy_v2);
  LOCKSTEP_IMPORT(cublasSetStream_v2);
  LOCKSTEP_IMPORT(cublasSgemm_v2);
};

std::optional<cublas_api> load_cublas() {
  constexpr const char* variable = "LOCKSTEP_CUBLAS";
  const char* const value = secure_getenv(variable);
  const std::string_view chosen = value != nullptr ? value : "";
  if (chosen == "none") return std::nullopt;

  // The driver could not run the code of a later major version.
  std::vector<std::string> sonames;
  for (int major = driver_major_version(); major >= 12; --major) {
    sonames.push_back("libcublas.so." + std::to_string(major));
  }
  try {
    return cublas_api{{"cuBLAS", variable, in_toolkit(sonames)}};
  } catch (const failure&) {
    if (!chosen.empty()) throw;
    return std::nullopt;
  }
}

const cublas_api* cublas() {
  static const std::optional<cublas_api> api = load_cublas();
  return api ? &*api : nullptr;
}

void check_cublas(cublasStatus_t status, std::string_view doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw failure(status == CUBLAS_STATUS_ALLOC_FAILED ? LOCKSTEP_OUT_OF_MEMORY : LOCKSTEP_FAILED,
                std::string(doing) + ": " + cublas()->cublasGetStatusString(status));
}

}  // namespace

bool has_cublas() { return cublas() != nullptr; }

// A new handle computes in float32, never TF32, and without atomics.
cublas_handle::cublas_handle(CUcontext context, CUstream queue) : handle_(nullptr, {context}) {
  const context_scope scope(context);
  cublasHandle_t made = nullptr;
  check_cublas(cublas()->cublasCreate_v2(&made), "starting cuBLAS");
  handle_.reset(made);
  check_cublas(cublas()->cublasSetStream_v2(made, queue), "giving cuBLAS its stream");
}

void cublas_handle::destroyer::operator()(cublasContext* handle) const noexcept {
  const context_scope scope(context, std::nothrow);
  cublas()->cublasDestroy_v2(handle);
}

// cuBLAS goes column by column, so it sees each matrix transposed: outputᵀ = rightᵀ × leftᵀ.
void cublas_handle::multiply(const lockstep_product& call) const {
  const auto form = [](std::uint32_t is_transposed) {
    return is_transposed != 0 ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  const auto items = [](const lockstep_address* at) {
    return std::bit_cast<float*>(pointer_to(*at));
  };
  const auto size = [](std::uint32_t number) { return static_cast<int>(number); };
  const float one = 1;
  const float zero = 0;
  const context_scope scope(handle_.get_deleter().context);
  check_cublas(cublas()->cublasSgemm_v2(
                   handle_.get(), form(call.is_right_transposed), form(call.is_left_transposed),
                   size(call.columns), size(call.rows), size(call.depth), &one, items(call.right),
                   size(call.right_stride), items(call.left), size(call.left_stride), &zero,
                   items(call.output), size(call.output_stride)),
               "calling cuBLAS");
}

}  // namespace lockstep::cuda
