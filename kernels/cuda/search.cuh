// The frame of every kernel: hand out nonces, filter their hashes, stop at a seal or when told to, and report.
//
// Threads work in teams, which draw nonces from one counter. So whatever the shape of the grid, and however a batch
// ends, the nonces searched are a prefix of it, and no multiprocessor idles while another has a backlog.
#pragma once

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/ptx.cuh"
#include "kernels/cuda/shapes.hpp"

namespace quarry::cuda {

/// Reading the host's epoch crosses the bus, so only the team that draws a multiple of this does: every few
/// microseconds.
inline constexpr u32 kPollInterval = 4096;

QUARRY_DEVICE u64 card_time_ns() {
  u64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

/// Leaves no nonce to draw. The teams finish those that they hold.
QUARRY_DEVICE void cut_short(const Launch& launch) {
  const u32 drawn = atomicMax(&launch.scratch->next, launch.count);
  if (drawn < launch.count) launch.scratch->skipped = launch.count - drawn;
}

/// The offset in the batch of the next `Team` nonces; `count` or more when none is left.
template <u32 Team>
QUARRY_DEVICE u32 draw(const Launch& launch) {
  Scratch& scratch = *launch.scratch;
  const u32 offset = atomicAdd(&scratch.next, Team);
  if (offset % kPollInterval == 0 && offset < launch.count) {
    if (offset == 0) scratch.started_ns = card_time_ns();
    if (*launch.current_epoch != launch.epoch) cut_short(launch);
  }
  return offset;
}

/// draw(), by the team's first thread for all of it.
template <u32 Team>
QUARRY_DEVICE u32 draw_together(const Launch& launch) {
  if constexpr (Team == kWarpSize) {
    return __shfl_sync(~0u, threadIdx.x % Team == 0 ? draw<Team>(launch) : 0, 0);
  } else {
    __shared__ u32 offsets[1024 / Team];
    const u32 team = threadIdx.x / Team;
    const auto meet = [team] { asm volatile("bar.sync %0, %1;" ::"r"(team + 1), "n"(Team) : "memory"); };
    meet();
    if (threadIdx.x % Team == 0) offsets[team] = draw<Team>(launch);
    meet();
    // All have read the same value. The shuffle tells the compiler so, and keeps the loop's control uniform.
    return __shfl_sync(~0u, offsets[team], 0);
  }
}

/// The last block to end writes the report, and leaves the scratch zeroed for the next launch.
QUARRY_DEVICE void finish(const Launch& launch) {
  __threadfence();
  __syncthreads();
  if (threadIdx.x != 0 || atomicAdd(&launch.scratch->blocks_done, 1) != gridDim.x - 1) return;
  __threadfence();
  volatile Scratch& scratch = *launch.scratch;
  launch.report->searched = launch.count - scratch.skipped;
  launch.report->found = scratch.found;
  launch.report->busy_ns = card_time_ns() - scratch.started_ns;
  *launch.scratch = {};
}

/// `first_lane(nonce)` is called by whole teams together, so it may go a little past the end of the batch.
template <u32 Team, class FirstLane>
QUARRY_DEVICE void search(const Launch& launch, const FirstLane& first_lane) {
  for (u32 offset; (offset = draw_together<Team>(launch)) < launch.count;) {
    offset += threadIdx.x % Team;
    const u64 lane = first_lane(launch.first + offset);  // Under p, but for a chance of 2^-32.
    const u64 top_bits = join(pick_bytes(high(lane), 0, 0x0123), pick_bytes(low(lane), 0, 0x0123));
    if (top_bits <= launch.threshold && offset < launch.count) {
      const u32 slot = atomicAdd(&launch.scratch->found, 1);
      if (slot < kMaxHits) launch.report->hits[slot] = {launch.first + offset, top_bits};
      if (top_bits < launch.seal_below) cut_short(launch);
    }
  }
  finish(launch);
}

}  // namespace quarry::cuda
