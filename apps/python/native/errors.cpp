// Lockstep's errors become the exceptions of lockstep/_errors.py, with the same text.

#include <exception>

#include <lockstep/broken_barrier.hpp>
#include <lockstep/error.hpp>
#include <lockstep/load_error.hpp>

#include "bindings.hpp"
#include "conversions.hpp"

namespace lockstep::python {
namespace {

nb::object exception_like(const error& failure, const char* type) {
  return nb::module_::import_("lockstep._errors").attr(type)(to_text(failure.what()));
}

void set_exception(const nb::object& exception) {
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const load_error& failure) {
    const nb::object exception = exception_like(failure, "LoadError");
    if (failure.line() != 0) exception.attr("line") = failure.line();
    set_exception(exception);
  } catch (const broken_barrier& failure) {
    set_exception(exception_like(failure, "BrokenBarrierError"));
  } catch (const error& failure) {
    set_exception(exception_like(failure, "Error"));
  }
}

}  // namespace

void bind_errors(nb::module_& /*module*/) { nb::register_exception_translator(translate_error); }

}  // namespace lockstep::python
