#include "nvrtc.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>
#include <vector>

#include <dlfcn.h>
#include <nvrtc.h>

#include "driver.hpp"

namespace lockstep::cuda {
namespace {

constexpr const char* prelude_name = "lockstep_portable.cuh";
constexpr const char* prelude =
#include "portable.cuh.inc"
    ;

struct nvrtc_api {
  shared_library library;

  LOCKSTEP_IMPORT(nvrtcVersion);
  LOCKSTEP_IMPORT(nvrtcGetErrorString);
  LOCKSTEP_IMPORT(nvrtcGetNumSupportedArchs);
  LOCKSTEP_IMPORT(nvrtcGetSupportedArchs);
  LOCKSTEP_IMPORT(nvrtcCreateProgram);
  LOCKSTEP_IMPORT(nvrtcDestroyProgram);
  LOCKSTEP_IMPORT(nvrtcCompileProgram);
  LOCKSTEP_IMPORT(nvrtcGetProgramLogSize);
  LOCKSTEP_IMPORT(nvrtcGetProgramLog);
  LOCKSTEP_IMPORT(nvrtcGetCUBINSize);
  LOCKSTEP_IMPORT(nvrtcGetCUBIN);
  LOCKSTEP_IMPORT(nvrtcGetPTXSize);
  LOCKSTEP_IMPORT(nvrtcGetPTX);
};

nvrtc_api load_nvrtc() {
  // The driver could not run the code of a later major version.
  std::vector<std::string> sonames;
  for (int major = driver_major_version(); major >= 12; --major) {
    sonames.push_back("libnvrtc.so." + std::to_string(major));
  }
  const nvrtc_api api{{"NVRTC", "LOCKSTEP_NVRTC", in_toolkit(sonames)}};

  // NVRTC loads its built-ins by soname, which fails in a folder that the system does not search.
  int major = 0;
  int minor = 0;
  api.nvrtcVersion(&major, &minor);
  const std::string builtins =
      "libnvrtc-builtins.so." + std::to_string(major) + "." + std::to_string(minor);
  dlopen(api.library.path().replace_filename(builtins).c_str(), RTLD_NOW | RTLD_LOCAL);
  return api;
}

const nvrtc_api& nvrtc() {
  static const nvrtc_api api = load_nvrtc();
  return api;
}

void check_nvrtc(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return;
  throw failure(result == NVRTC_ERROR_OUT_OF_MEMORY ? LOCKSTEP_OUT_OF_MEMORY : LOCKSTEP_FAILED,
                std::string("compiling: ") + nvrtc().nvrtcGetErrorString(result));
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  bool is_quoted = false;
  for (const char c : text) {
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && std::isspace(static_cast<unsigned char>(c)) != 0) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

std::string target_option(int architecture) {
  int count = 0;
  check_nvrtc(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(static_cast<std::size_t>(count));  // ascending
  check_nvrtc(nvrtc().nvrtcGetSupportedArchs(known.data()));

  std::erase_if(known, [&](int each) { return each > architecture; });
  if (known.empty()) {
    throw failure(LOCKSTEP_UNSUPPORTED,
                  nvrtc().library.path().string() + " no longer compiles for sm_" +
                      std::to_string(architecture) + "; name an older one in LOCKSTEP_NVRTC");
  }
  return (known.back() == architecture ? "-arch=sm_" : "-arch=compute_") +
         std::to_string(known.back());
}

/// Lets a source include <cuda_fp16.h>, CUB and the like, if they were installed with NVRTC.
void add_toolkit_headers(std::vector<std::string>& options) {
  std::error_code error;
  const auto library = std::filesystem::canonical(nvrtc().library.path(), error);
  const auto headers = library.parent_path().parent_path() / "include";
  if (error || !std::filesystem::exists(headers / "cuda_fp16.h", error)) return;
  options.push_back("-I" + headers.string());
  options.push_back("-I" + (headers / "cccl").string());
}

std::vector<std::string> options_for(int architecture, std::uint32_t dialect, const char* given) {
  std::vector<std::string> options = words_of(given);
  const bool has_target = std::ranges::any_of(options, [](const std::string& option) {
    return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
  });
  if (!has_target) options.push_back(target_option(architecture));

  if (dialect == LOCKSTEP_NATIVE_SOURCE) {
    add_toolkit_headers(options);
  } else if (dialect == LOCKSTEP_PORTABLE_SOURCE) {
    // As a header of its own, the prelude leaves the source's line numbers alone.
    options.insert(options.end(), {std::string("--pre-include=") + prelude_name,
                                   "--device-as-default-execution-space", "--fmad=false",
                                   "--ftz=false", "--prec-div=true", "--prec-sqrt=true"});
  } else {
    throw failure(LOCKSTEP_UNSUPPORTED, "the source's dialect is unknown");
  }
  return options;
}

class compilation {
 public:
  explicit compilation(const char* source) {
    check_nvrtc(api_.nvrtcCreateProgram(&program_, source, "source", 1, &prelude, &prelude_name));
  }
  compilation(const compilation&) = delete;
  compilation& operator=(const compilation&) = delete;
  ~compilation() { api_.nvrtcDestroyProgram(&program_); }

  std::string run(const std::vector<std::string>& options) {
    std::vector<const char*> texts(options.size());
    std::ranges::transform(options, texts.begin(), [](const auto& each) { return each.c_str(); });
    const nvrtcResult result =
        api_.nvrtcCompileProgram(program_, static_cast<int>(texts.size()), texts.data());
    if (result == NVRTC_ERROR_OUT_OF_MEMORY) check_nvrtc(result);
    if (result != NVRTC_SUCCESS) throw failure(LOCKSTEP_COMPILE_FAILED, log_of(result));

    // There is no cubin for a virtual architecture.
    std::string cubin = fetch(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN);
    return cubin.empty() ? fetch(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX) : std::move(cubin);
  }

 private:
  std::string fetch(nvrtcResult (*measure)(nvrtcProgram, std::size_t*),
                    nvrtcResult (*read)(nvrtcProgram, char*)) const {
    std::size_t size = 0;
    check_nvrtc(measure(program_, &size));
    std::string bytes(size, '\0');
    if (size != 0) check_nvrtc(read(program_, bytes.data()));
    return bytes;
  }

  std::string log_of(nvrtcResult result) const {
    std::string log = fetch(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog);
    while (log.ends_with('\0') || log.ends_with('\n')) log.pop_back();
    return log.empty() ? api_.nvrtcGetErrorString(result) : log;
  }

  const nvrtc_api& api_ = nvrtc();
  nvrtcProgram program_ = nullptr;
};

}  // namespace

std::string compile_image(int architecture, std::uint32_t dialect, const char* source,
                          const char* options) {
  return compilation(source).run(options_for(architecture, dialect, options));
}

}  // namespace lockstep::cuda
