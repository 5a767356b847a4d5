#include <lockstep/version.hpp>

std::string_view lockstep::version() noexcept { return LOCKSTEP_VERSION; }
