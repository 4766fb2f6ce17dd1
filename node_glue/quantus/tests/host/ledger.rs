use quarry_host::{Fate, Ledger, Mined, Outcome};
use serde_json::json;

use crate::chain::Chain;

const OURS: [u8; 64] = [1; 64];
const RIVAL: [u8; 64] = [2; 64];

fn fates(ledger: &mut Ledger, chain: &Chain) -> Vec<Fate> {
    ledger.review(chain).iter().map(|outcome| outcome.fate).collect()
}

#[test]
fn a_block_is_followed_through_reorganisations_until_it_is_final() {
    let (chain, mut ledger) = (Chain::new(), Ledger::default());
    let block = chain.state().extend(OURS);
    ledger.follow(Mined { height: 1, seal: OURS, hash: Some(block.hash) });
    assert_eq!(
        ledger.review(&chain),
        [Outcome { seal: OURS, fate: Fate::Best, height: 1, block_hash: Some(block.hash) }]
    );

    chain.state().extend(RIVAL);
    assert_eq!(fates(&mut ledger, &chain), []);
    chain.state().retract(1);
    chain.state().extend(RIVAL);
    assert_eq!(fates(&mut ledger, &chain), [Fate::Imported]);
    chain.state().best[1] = block;
    assert_eq!(fates(&mut ledger, &chain), [Fate::Best]);
    chain.state().final_height = 1;
    assert_eq!(fates(&mut ledger, &chain), [Fate::Final]);
    chain.state().extend(RIVAL);
    assert_eq!(fates(&mut ledger, &chain), []);
}

#[test]
fn a_block_is_orphaned_only_once_another_is_final_in_its_place() {
    let (chain, mut ledger) = (Chain::new(), Ledger::default());
    let hash = Some(chain.state().extend(OURS).hash);
    ledger.follow(Mined { height: 1, seal: OURS, hash });
    chain.state().retract(1);
    assert_eq!(fates(&mut ledger, &chain), [Fate::Imported]);

    // A database that cannot say which block is final there proves nothing.
    chain.state().final_height = 1;
    assert_eq!(fates(&mut ledger, &chain), []);
    chain.state().extend(RIVAL);
    assert_eq!(fates(&mut ledger, &chain), [Fate::Orphaned]);
}

#[test]
fn blocks_whose_hash_was_lost_are_known_by_their_seal() {
    let (chain, mut ledger) = (Chain::new(), Ledger::default());
    let block_hash = Some(chain.state().extend(OURS).hash);
    ledger.follow(Mined { height: 1, seal: OURS, hash: None });
    ledger.follow(Mined { height: 2, seal: [3; 64], hash: None });
    chain.state().extend(RIVAL);
    assert_eq!(ledger.review(&chain), [Outcome { seal: OURS, fate: Fate::Best, height: 1, block_hash }]);
    chain.state().final_height = 2;
    assert_eq!(fates(&mut ledger, &chain), [Fate::Final, Fate::Orphaned]);
}

#[test]
fn a_block_of_unknown_height_is_not_taken_for_the_genesis() {
    let (chain, mut ledger) = (Chain::new(), Ledger::default());
    let hash = Some(chain.state().extend(OURS).hash);
    ledger.follow(Mined { height: 0, seal: OURS, hash });
    ledger.follow(Mined { height: 0, seal: RIVAL, hash: None });
    assert_eq!(ledger.review(&chain), [Outcome { seal: OURS, fate: Fate::Best, height: 1, block_hash: hash }]);
}

#[test]
fn undecided_blocks_are_read_once_the_journal_is() {
    let mut status = json!({"blocks": {"journal_loaded": false, "undecided": [
        {"height": 5, "seal": "01".repeat(64), "block_hash": "07".repeat(32)},
        {"height": 6, "seal": "02".repeat(64), "block_hash": null},
    ]}});
    assert_eq!(Mined::undecided(&status), None);
    status["blocks"]["journal_loaded"] = json!(true);
    let expected = [Mined { height: 5, seal: OURS, hash: Some([7; 32]) }, Mined { height: 6, seal: RIVAL, hash: None }];
    assert_eq!(Mined::undecided(&status).unwrap(), expected);
}
