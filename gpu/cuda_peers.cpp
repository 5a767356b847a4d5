// These share the GPU's primary context with the plug-in, as a user's CUDA code would.

#include <array>
#include <cstring>
#include <memory>
#include <string>

#include <cuda_runtime_api.h>
#include <cusparse.h>

#include "peers.hpp"

namespace lockstep::gpu {
namespace {

void check(cudaError_t result) {
  if (result != cudaSuccess) throw error(std::string("CUDA: ") + cudaGetErrorString(result));
}

void check(cusparseStatus_t result) {
  if (result == CUSPARSE_STATUS_SUCCESS) return;
  throw error(std::string("cuSPARSE: ") + cusparseGetErrorString(result));
}

/// Owns what `create(&handle)` makes.
template <class Object, class Create, class Destroy>
std::shared_ptr<Object> own(Create create, Destroy destroy) {
  Object* made = nullptr;
  check(create(&made));
  return {made, destroy};
}

std::shared_ptr<void> on_gpu(std::size_t bytes) {
  return own<void>([&](void** made) { return cudaMalloc(made, bytes); }, cudaFree);
}

std::shared_ptr<void> pinned(std::size_t bytes) {
  return own<void>([&](void** made) { return cudaMallocHost(made, bytes); }, cudaFreeHost);
}

template <class T>
std::shared_ptr<void> copied_to_gpu(const std::vector<T>& items) {
  auto copy = on_gpu(items.size() * sizeof(T));
  check(cudaMemcpy(copy.get(), items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

void select_gpu(const device& gpu) {
  check(cudaSetDevice(std::stoi(gpu.id().substr(gpu.id().find(':') + 1))));
}

template <class Queue>
work repeated(const Queue& queue) {
  return [=](int times) {
    for (int done = 0; done < times; ++done) queue();
    check(cudaDeviceSynchronize());
  };
}

/// One algorithm, prepared once, outside the timing.
class cusparse_product {
 public:
  cusparse_product(const sparse_product& product, cusparseSpMVAlg_t algorithm)
      : rows_(product.x.size()),
        algorithm_(algorithm),
        arrays_{copied_to_gpu(product.offsets), copied_to_gpu(product.columns),
                copied_to_gpu(product.values)},
        x_items_(copied_to_gpu(product.x)),
        y_items_(copied_to_gpu(std::vector<float>(rows_))) {
    const auto create_matrix = [&](cusparseSpMatDescr_t* made) {
      return cusparseCreateCsr(made, std::ssize(product.x), std::ssize(product.x),
                               std::ssize(product.columns), arrays_[0].get(), arrays_[1].get(),
                               arrays_[2].get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    };
    matrix_ = own<cusparseSpMatDescr>(create_matrix, cusparseDestroySpMat);

    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    scratch_ = on_gpu(bytes);
#if CUSPARSE_VERSION >= 12300
    call(cusparseSpMV_preprocess, scratch_.get());
#endif
  }

  void queue() const { call(cusparseSpMV, scratch_.get()); }

  std::vector<float> result() const {
    std::vector<float> y(rows_);
    check(cudaMemcpy(y.data(), y_items_.get(), rows_ * sizeof(float), cudaMemcpyDeviceToHost));
    return y;
  }

 private:
  template <class Function, class Last>
  void call(Function function, Last last) const {
    constexpr float one = 1;
    constexpr float zero = 0;
    check(function(library_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), x_.get(),
                   &zero, y_.get(), CUDA_R_32F, algorithm_, last));
  }

  std::shared_ptr<cusparseDnVecDescr> vector_of(const std::shared_ptr<void>& items) const {
    const auto create = [&](cusparseDnVecDescr_t* made) {
      return cusparseCreateDnVec(made, static_cast<std::int64_t>(rows_), items.get(), CUDA_R_32F);
    };
    return own<cusparseDnVecDescr>(create, cusparseDestroyDnVec);
  }

  std::size_t rows_;
  cusparseSpMVAlg_t algorithm_;
  std::array<std::shared_ptr<void>, 3> arrays_;
  std::shared_ptr<void> x_items_;
  std::shared_ptr<void> y_items_;
  std::shared_ptr<void> scratch_;
  std::shared_ptr<cusparseContext> library_ = own<cusparseContext>(cusparseCreate, cusparseDestroy);
  std::shared_ptr<cusparseDnVecDescr> x_ = vector_of(x_items_);
  std::shared_ptr<cusparseDnVecDescr> y_ = vector_of(y_items_);
  std::shared_ptr<cusparseSpMatDescr> matrix_;
};

}  // namespace

copy_peers cuda_copies(const device& gpu, std::size_t bytes) {
  select_gpu(gpu);
  const auto source = on_gpu(bytes);
  const auto target = on_gpu(bytes);
  const auto sent = pinned(bytes);
  const auto received = pinned(bytes);
  std::memset(sent.get(), 1, bytes);
  check(cudaMemcpy(source.get(), sent.get(), bytes, cudaMemcpyHostToDevice));

  const auto copier = [&](const std::shared_ptr<void>& to, const std::shared_ptr<void>& from) {
    const auto lane = own<CUstream_st>(cudaStreamCreate, cudaStreamDestroy);
    return
        [=] { check(cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDefault, lane.get())); };
  };
  const auto up = copier(target, sent);
  const auto down = copier(received, source);
  return {"cudaMemcpy", repeated(copier(target, source)), repeated(up), repeated(down),
          repeated([=] {
            up();
            down();
          })};
}

std::vector<spmv_peer> cusparse_products(const device& gpu, const sparse_product& product) {
  select_gpu(gpu);
  const auto peer = [&](const char* name, cusparseSpMVAlg_t algorithm) {
    const auto prepared = std::make_shared<const cusparse_product>(product, algorithm);
    return spmv_peer{name, repeated([=] { prepared->queue(); }),
                     [=] { return prepared->result(); }};
  };
  return {peer("cuSPARSE CSR_ALG1", CUSPARSE_SPMV_CSR_ALG1),
          peer("cuSPARSE CSR_ALG2", CUSPARSE_SPMV_CSR_ALG2)};
}

}  // namespace lockstep::gpu
