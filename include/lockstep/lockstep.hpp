// The whole runtime. Each of these headers also works alone.
#pragma once

#include <lockstep/barrier.hpp>
#include <lockstep/distributed_array.hpp>
#include <lockstep/dynamic_barrier.hpp>
#include <lockstep/dynamic_reduction.hpp>
#include <lockstep/error.hpp>
#include <lockstep/error_feedback.hpp>
#include <lockstep/exact_accumulator.hpp>
#include <lockstep/group.hpp>
#include <lockstep/mailbox.hpp>
#include <lockstep/narrow.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/operations.hpp>
#include <lockstep/pending.hpp>
#include <lockstep/rank.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/sense_barrier.hpp>
#include <lockstep/sparse_vector.hpp>
#include <lockstep/spawn.hpp>
#include <lockstep/superstep.hpp>
#include <lockstep/topology.hpp>
#include <lockstep/tournament_barrier.hpp>
