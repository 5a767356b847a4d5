// Built with no GPU toolkit. It finds the installed plug-ins from wherever it lies.

#include <vector>

#include <lockstep/stream.hpp>

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test
  const lockstep::device host("host:1");
  std::vector<float> values{1, 2};
  const lockstep::device_buffer<float> buffer(host, values.size());
  lockstep::stream work(host);
  work.copy(values, buffer);
  work.reduce({buffer, buffer}, buffer, lockstep::sum);
  work.copy(buffer, values);
  work.wait();
  return values[1] == 4 ? 0 : 1;
}
