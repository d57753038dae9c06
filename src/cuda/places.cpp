// Asking the CUDA runtime about a pointer would start it, which takes a second, makes a context and breaks
// fork(). The driver answers with no side effects, and only a process that has loaded it can have GPU memory.
#include <cuda.h>
#include <dlfcn.h>
#include <link.h>

#include <atomic>

#include "cuda/device.hpp"

namespace bitfold::cuda {
namespace {

using GetAttributes = decltype(&cuPointerGetAttributes);

GetAttributes loaded_driver() {
  static std::atomic<GetAttributes> found = nullptr;
  if (const GetAttributes function = found) return function;
  // dlopen alone would search the file system on every miss.
  const auto is_driver = [](dl_phdr_info* library, std::size_t, void*) {
    return std::strstr(library->dlpi_name, "libcuda.so") != nullptr ? 1 : 0;
  };
  void* driver =
      dl_iterate_phdr(is_driver, nullptr) != 0 ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (driver != nullptr) found = reinterpret_cast<GetAttributes>(dlsym(driver, "cuPointerGetAttributes"));
  return found;
}

}  // namespace

Place place_of(const void* address) {
  const GetAttributes get_attributes = address != nullptr ? loaded_driver() : nullptr;
  unsigned type = 0;
  int device = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> values{&type, &device};
  if (get_attributes == nullptr || get_attributes(names.size(), names.data(), values.data(),
                                                  reinterpret_cast<CUdeviceptr>(address)) != CUDA_SUCCESS) {
    return {};
  }
  if (type == CU_MEMORYTYPE_DEVICE) return {Place::Kind::device, device};  // Managed memory as well.
  return {type == CU_MEMORYTYPE_HOST ? Place::Kind::pinned : Place::Kind::host};
}

}  // namespace bitfold::cuda
