// The little of HDF5's interface that a filter needs, as it stands from release 1.10.
//
// The plug-in links to no libhdf5. Python's wheels each bring their own, unseen by other libraries and often
// two in one process, so it looks up the functions of whichever copy has called it.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

namespace bitfold::hdf5 {

using Id = std::int64_t;

inline constexpr unsigned kReverseFlag = 0x100;
inline constexpr int kMaxRank = 32;
inline constexpr int kIntegerClass = 0;
inline constexpr int kFloatClass = 1;
inline constexpr int kBigEndian = 1;
inline constexpr int kUnsigned = 0;
inline constexpr int kUserDefinedFill = 2;
inline constexpr int kFilterPlugin = 0;

/// H5Z_class2_t
struct FilterClass {
  int version = 1;
  int id;
  unsigned has_encoder = 1;
  unsigned has_decoder = 1;
  const char* name;
  int (*can_apply)(Id properties, Id type, Id space) = nullptr;
  int (*set_local)(Id properties, Id type, Id space);
  std::size_t (*filter)(unsigned flags, std::size_t value_count, const unsigned* values, std::size_t size,
                        std::size_t* capacity, void** buffer);
};

class Library {
 public:
  /// The one that holds this address. It is the program itself where HDF5 is linked statically.
  explicit Library(const void* code) {
    Dl_info info{};
    if (dladdr(code, &info) != 0) handle_.reset(dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD));
    if (!handle_) handle_.reset(dlopen(nullptr, RTLD_LAZY));
  }

  /// The arguments must have the exact types of the function's. Throws if the result is negative.
  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    const Result result = reinterpret_cast<Result (*)(Arguments...)>(find(name))(arguments...);
    if (static_cast<std::make_signed_t<Result>>(result) < 0)
      throw std::runtime_error(std::string(name) + " failed");
    return result;
  }

  [[nodiscard]] Id constant(const char* name) const { return *static_cast<const Id*>(find(name)); }

  /// Adds to the stack of errors that the caller shows.
  void report(const char* message) const {
    using Push = int (*)(Id, const char*, const char*, unsigned, Id, Id, Id, const char*, ...);
    reinterpret_cast<Push>(find("H5Epush2"))(0, "bitfold", "bitfold", 0, constant("H5E_ERR_CLS_g"),
                                             constant("H5E_PLINE_g"), constant("H5E_CALLBACK_g"),
                                             "bitfold: %s", message);
  }

 private:
  struct Close {
    void operator()(void* handle) const { dlclose(handle); }
  };

  [[nodiscard]] void* find(const char* name) const {
    void* symbol = dlsym(handle_.get(), name);
    if (symbol == nullptr) throw std::runtime_error(std::string("this HDF5 library has no ") + name);
    return symbol;
  }

  std::unique_ptr<void, Close> handle_;
};

}  // namespace bitfold::hdf5
