#include "os/limits.hpp"

#include <lockstep/detail/wait.hpp>

#include "support/catch.hpp"
#include "support/machines.hpp"
#include "support/scratch_folder.hpp"
#include "topology/machine.hpp"

namespace lockstep::test {

using support::cpu_quota;
using support::usable_memory;

TEST_CASE("cgroup v2: the tightest ancestor's quota counts") {
  const scratch_folder root;
  root.write("proc/self/cgroup", "0::/jobs/ours\n");
  root.write("proc/self/mountinfo",
             "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
             "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  root.write("sys/fs/cgroup/jobs/ours/cpu.max", "max 100000\n");
  CHECK_FALSE(cpu_quota(root.path()));
  root.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  CHECK(cpu_quota(root.path()) == 2.5);
  root.write("sys/fs/cgroup/jobs/ours/cpu.max", "25000 50000\n");
  CHECK(cpu_quota(root.path()) == 0.5);
}

TEST_CASE("the tightest memory limit counts, in either version, unless the machine has less") {
  const scratch_folder root;
  const std::uint64_t machine = usable_memory(root.path());
  root.write("proc/self/cgroup", "4:memory:/old\n0::/jobs/ours\n");
  root.write("proc/self/mountinfo",
             "30 22 0:26 / /two rw - cgroup2 cgroup2 rw\n"
             "31 22 0:27 / /one rw - cgroup cgroup rw,memory\n");
  root.write("two/jobs/ours/memory.max", "max\n");
  root.write("one/old/memory.limit_in_bytes", "9223372036854771712\n");
  CHECK(usable_memory(root.path()) == machine);
  root.write("two/jobs/memory.max", "8192\n");
  CHECK(usable_memory(root.path()) == 8192);
  root.write("one/memory.limit_in_bytes", "4096\n");
  CHECK(usable_memory(root.path()) == 4096);
}

TEST_CASE("cgroup v1: a container sees its own group at the mount point") {
  const scratch_folder root;
  root.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n");
  root.write("proc/self/mountinfo",
             "40 30 0:31 / /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
             "41 30 0:32 /docker/abc /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  CHECK_FALSE(cpu_quota(root.path()));
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
  CHECK(cpu_quota(root.path()) == 1.0);
}

TEST_CASE("without cgroups there is no quota") {
  const scratch_folder root;
  CHECK_FALSE(cpu_quota(root.path()));
}

TEST_CASE("a quota cuts the default number of workers") {
  const auto workers_under = [](double quota) {
    detail::machine limited = detail::machine::of(big_server());
    limited.quota = quota;
    return std::move(limited).publish().default_workers();
  };
  CHECK(workers_under(0.2) == 1);
  CHECK(workers_under(1) == 1);
  CHECK(workers_under(4.9) == 4);
  CHECK(workers_under(500) == 128);
}

TEST_CASE("waiters spin only when all can run") {
  using detail::crowding;
  using detail::crowding_of;
  CHECK(crowding_of(4, 4, std::nullopt) == crowding::none);
  CHECK(crowding_of(8, 4, std::nullopt) == crowding::shared_cores);
  CHECK(crowding_of(8, 4, 4.0) == crowding::shared_cores);
  CHECK(crowding_of(4, 224, 4.0) == crowding::none);
  CHECK(crowding_of(4, 224, 1.0) == crowding::over_quota);
}

}  // namespace lockstep::test
