// Lockstep's errors become the exceptions of lockstep/_errors.py, with the same text.

#include <cstring>
#include <exception>

#include <lockstep/broken_barrier.hpp>
#include <lockstep/error.hpp>
#include <lockstep/load_error.hpp>

#include "bindings.hpp"

namespace lockstep::python {
namespace {

nb::object exception_like(const error& failure, const char* type) {
  // A message may quote a file's bytes, which need not be UTF-8.
  const auto size = static_cast<Py_ssize_t>(std::strlen(failure.what()));
  const nb::object text = nb::steal(PyUnicode_DecodeUTF8(failure.what(), size, "backslashreplace"));
  if (!text.is_valid()) nb::raise_python_error();
  return nb::module_::import_("lockstep._errors").attr(type)(text);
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
