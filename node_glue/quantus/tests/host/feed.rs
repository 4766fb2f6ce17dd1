use std::time::{Duration, Instant};

use quarry_host::{Candidate, Feed, Order, Pause, Pauses, Template};

use crate::chain::Chain;

struct Bench {
    chain: Chain,
    feed: Feed,
    now: Instant,
}

impl Bench {
    /// A feed that has sent the candidate for block 1.
    fn mining(pauses: Pauses) -> (Self, Candidate) {
        let mut bench = Self { chain: Chain::new(), feed: Feed::new(pauses), now: Instant::now() };
        assert_eq!(bench.after(1), None);
        let candidate = bench.chain.state().build(7);
        assert_eq!(bench.after(1), mine(1, 1, candidate));
        (bench, candidate)
    }

    fn after(&mut self, milliseconds: u64) -> Option<Order> {
        self.now += Duration::from_millis(milliseconds);
        self.feed.poll(&self.chain, self.now)
    }

    fn rebuilds(&self) -> usize {
        self.chain.state().rebuilds
    }
}

fn mine(id: u64, height: u64, Candidate { pre_hash, difficulty, .. }: Candidate) -> Option<Order> {
    Some(Order::Mine(Template { id, height, pre_hash, difficulty }))
}

#[test]
fn each_candidate_is_sent_once_under_a_new_id() {
    let (mut bench, _) = Bench::mining(Pauses::ByBridge);
    assert_eq!(bench.after(60_000), None);
    let rebuilt = bench.chain.state().build(7);
    assert_eq!(bench.after(1), mine(2, 1, rebuilt));
    assert_eq!(bench.rebuilds(), 0);
}

#[test]
fn the_gap_after_a_block_is_no_pause_but_a_long_one_is() {
    let (mut bench, _) = Bench::mining(Pauses::ByBridge);
    bench.chain.state().candidate = None;
    assert_eq!((bench.after(1), bench.after(1999), bench.rebuilds()), (None, None, 0));
    assert_eq!((bench.after(1), bench.rebuilds()), (Some(Order::Pause(Pause::NoTemplate)), 1));
    assert_eq!((bench.after(1), bench.after(2000), bench.rebuilds()), (None, None, 2));
}

#[test]
fn a_candidate_that_comes_back_is_sent_again() {
    let (mut bench, candidate) = Bench::mining(Pauses::ByBridge);
    bench.chain.state().candidate = None;
    assert_eq!(bench.after(1), None);
    bench.chain.state().candidate = Some(candidate);
    assert_eq!(bench.after(1), mine(2, 1, candidate));
}

#[test]
fn the_return_of_peers_resumes_the_same_candidate_and_asks_for_a_new_one() {
    let (mut bench, candidate) = Bench::mining(Pauses::ByBridge);
    bench.chain.state().alone = true;
    assert_eq!((bench.after(1), bench.after(60_000)), (Some(Order::Pause(Pause::NoPeers)), None));
    bench.chain.state().alone = false;
    assert_eq!((bench.after(1), bench.rebuilds()), (mine(2, 1, candidate), 1));
}

#[test]
fn a_candidate_from_before_a_sync_is_never_mined() {
    let (mut bench, _) = Bench::mining(Pauses::ByBridge);
    bench.chain.state().syncing = true;
    assert_eq!(bench.after(1), Some(Order::Pause(Pause::Syncing)));
    bench.chain.state().extend([9; 64]);
    bench.chain.state().syncing = false;
    assert_eq!((bench.after(1), bench.rebuilds()), (None, 1));
    let fresh = bench.chain.state().build(7);
    assert_eq!(bench.after(1), mine(2, 2, fresh));
}

#[test]
fn a_builder_left_on_an_old_parent_is_woken() {
    let (mut bench, _) = Bench::mining(Pauses::ByBridge);
    bench.chain.state().extend([9; 64]);
    assert_eq!((bench.after(1), bench.rebuilds()), (None, 0));
    assert_eq!((bench.after(2000), bench.rebuilds()), (None, 1));
}

#[test]
fn a_node_with_its_own_rules_is_not_overruled_but_its_pause_gets_a_reason() {
    let (mut bench, _) = Bench::mining(Pauses::ByNode);
    bench.chain.state().alone = true;
    assert_eq!(bench.after(30_000), None);
    bench.chain.state().candidate = None;
    assert_eq!(bench.after(1), Some(Order::Pause(Pause::NoPeers)));
}
