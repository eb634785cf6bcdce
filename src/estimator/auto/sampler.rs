//! Stage 2 with its uncertainty: users are drawn into clusters, where the paper puts each in the
//! likeliest, and each is judged by counts that leave their own ratings out.

use bytemuck::{Pod, Zeroable};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::levels::LevelPrior;
use crate::estimator::chance::Chance;
use crate::estimator::clusters::{BestLevels, Cells, Clusters, Shares, Verdict};
use crate::estimator::lanes::{LANES, Lanes, argmax, blocks, flat, flat_mut, larger, ln, softmax};
use crate::estimator::rows::{Table, chunked, spread};
use crate::estimator::stages::likelihood::{
    Affinity, Census, Counts, NOTHING, PerCluster, count_votes, outcome,
};
use crate::estimator::{Data, Dataset, Rating, User};

const ITEM_TYPES: usize = 8;
/// Items that the prior over levels is learnt from.
const PRIOR_ITEMS: usize = 3000;
/// Ratings that a clustering is scored on.
const SCORED_RATINGS: usize = 40_000;
/// The factor by which the trust in friendships can move in one step, and its least value.
const TRUST_STEP: f32 = 1.4;
const LEAST_TRUST: f32 = 0.05;

/// What is learnt about the clusters besides who is in them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Habits {
    /// The draws use one type of item. With more, a user's own rating would reach other clusters'
    /// cells through the item's type, and could not be left out.
    pub plain: LevelPrior<1>,
    pub typed: LevelPrior<ITEM_TYPES>,
    /// How far an opinion follows everybody's on the item, in place of the cluster's own.
    pub consensus: f32,
    /// The weight of a friendship. Real ones are not independent evidence, so it is at most 1.
    pub trust: f32,
    /// Raters' worth of belief that an item draws on the clusters as all items do.
    pub evenness: f32,
}

impl Habits {
    pub fn new(plain: LevelPrior<1>) -> Self {
        Self { plain, trust: 0.5, ..Self::default() }
    }

    pub fn is_valid(&self, clusters: usize) -> bool {
        self.plain.is_valid(clusters) && self.typed.is_valid(clusters)
    }
}

/// A rating's log-likelihood in sixteen clusters, in one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Outcome {
    outsider: [i16; LANES],
    /// For a member of the cluster, whose own rating must be left out of its counts.
    member: [i16; LANES],
}

impl Outcome {
    const STEPS_PER_NAT: f32 = 1024.0;

    #[inline(always)]
    fn new(outsider: Lanes, member: Lanes) -> Self {
        let steps = |likelihood: Lanes| (likelihood.ln() * Self::STEPS_PER_NAT).rounded();
        Self {
            outsider: steps(outsider).map(|x| x as i16),
            member: steps(member).map(|x| x as i16),
        }
    }
}

/// What Stage 2-(i) hands to Stage 2-(ii).
pub struct Evidence {
    affinity: Affinity,
    outcomes: Table<Outcome>,
}

impl Evidence {
    /// The log-likelihood of ratings by a user who is counted in cluster `own`.
    #[inline(always)]
    fn of_ratings(&self, ratings: &[Rating], own: usize, block: usize) -> Lanes {
        let (mut outsider, mut member) = (Lanes::ZERO, 0);
        for &rating in ratings {
            let Some(row) = self.outcomes.get(outcome(rating), block) else { break };
            outsider += Lanes::from_fn(|lane| row.outsider[lane].into());
            member += i64::from(row.member[own % LANES]);
        }
        let mixed = |lane| if block * LANES + lane == own { member as f32 } else { outsider[lane] };
        Lanes::from_fn(mixed) * (1.0 / Outcome::STEPS_PER_NAT)
    }

    /// A user's log-posterior without their friends, and what the friends add at full trust.
    #[inline(always)]
    fn of_user(&self, data: &Dataset, labels: &[u8], user: usize, block: usize) -> (Lanes, Lanes) {
        let (own, user) = (labels[user].into(), User(user as u32));
        let friends = data.friends(user).iter().map(|friend| labels[friend.index()]);
        let alone = self.affinity.prior[block] + self.of_ratings(data.ratings(user), own, block);
        (alone, self.affinity.of_friends(friends, block))
    }
}

#[derive(Clone)]
pub struct Sampler<'a> {
    pub data: &'a Dataset,
    pub labels: Vec<u8>,
    pub habits: Habits,
    chance: Chance,
    /// The items with two ratings or more are among this many first. One rating alone says
    /// nothing about clusters.
    shared: usize,
    like_rate: f32,
}

impl<'a> Sampler<'a> {
    pub fn new(data: &'a Dataset, labels: Vec<u8>, habits: Habits, chance: Chance) -> Self {
        let shared = data.tallies().iter().rposition(|t| t.total() > 1).map_or(0, |last| last + 1);
        Self { data, labels, habits, chance, shared, like_rate: data.like_rate() as f32 }
    }

    pub fn clusters(&self) -> usize {
        self.habits.plain.clusters()
    }

    /// The counts of an even sample of the items.
    pub fn sampled_counts(&self) -> Vec<Counts> {
        let items = self.shared.max(PRIOR_ITEMS).min(self.data.items());
        let items: Vec<_> = (0..items).step_by(items.div_ceil(PRIOR_ITEMS)).collect();
        let counts = |&item: &usize| count_votes(self.data.raters().row(item), &self.labels);
        chunked(items.len(), |range| items[range].iter().map(counts).collect::<Vec<_>>()).concat()
    }

    /// Stage 2-(i), after `steps` of learning the prior over levels.
    pub fn estimate(&mut self, steps: usize) -> Evidence {
        let (counts, volumes) = (self.sampled_counts(), self.volumes());
        self.habits.plain.learn(&counts, steps);
        (self.habits.evenness, self.habits.consensus) = likeliest_pulls(self, &counts, &volumes);
        Evidence { affinity: self.affinity(1.0).1, outcomes: outcomes(self, &volumes) }
    }

    /// The chance of one of an item's dislikes, and of one of its likes, given all its others.
    #[inline(always)]
    fn by_everybody(&self, [dislikes, likes]: [f32; 2]) -> [f32; 2] {
        /// Ratings' worth of belief that an item is like all others.
        const PULL: f32 = 3.0;
        let chance = |count: f32, rate: f32| {
            (larger(count - 1.0, 0.0) + PULL * rate) / (dislikes + likes - 1.0 + PULL)
        };
        [chance(dislikes, 1.0 - self.like_rate), chance(likes, self.like_rate)]
    }

    /// Each cluster's share of all ratings.
    pub fn volumes(&self) -> PerCluster {
        let mut ratings = vec![1_usize; self.clusters()];
        for (user, &label) in (0..).zip(&self.labels) {
            ratings[usize::from(label)] += self.data.ratings(User(user)).len();
        }
        let (mut volumes, total) = (NOTHING.map(|zero| zero + 1e-9), ratings.iter().sum::<usize>());
        for (volume, count) in flat_mut(&mut volumes).iter_mut().zip(ratings) {
            *volume = count as f32 / total as f32;
        }
        volumes
    }

    /// A degree-corrected block model: where a friend is, given where the user is.
    fn affinity(&self, trust: f32) -> (Census, Affinity) {
        let census = Census::new(self.data, &self.labels, self.clusters());
        let ends: Vec<_> = census.ends.outer_iter().map(|row| row.sum() as f64 + 1.0).collect();
        let (total, pull) = (ends.iter().sum::<f64>(), self.clusters() as f64);
        let friend = |theirs: usize, own: usize| {
            let lift = census.ends[[own, theirs]] as f64 * total / ends[theirs];
            f64::from(trust) * ((lift + pull) / (ends[own] + pull)).ln()
        };
        let affinity =
            Affinity::new(self.clusters(), |k| (census.sizes[k] as f64 + 0.5).ln(), friend);
        (census, affinity)
    }

    /// How well each rating is foretold by the user's others and their friends, in nats: both the
    /// item chosen and the opinion of it. Also moves the trust in friendships toward its best.
    pub fn score(&mut self, evidence: &Evidence) -> f64 {
        let trust = self.habits.trust;
        let trusts = [trust, (trust / TRUST_STEP).max(LEAST_TRUST), (trust * TRUST_STEP).min(1.0)];
        let stride = self.data.rating_count().div_ceil(SCORED_RATINGS).max(1);
        let parts = chunked(self.data.users().div_ceil(stride), |range| {
            range.map(|index| left_out(self, evidence, index * stride, trusts)).collect::<Vec<_>>()
        });
        let scores =
            [0, 1, 2].map(|i| parts.iter().flatten().map(|s| f64::from(s[i])).sum::<f64>());
        let best = argmax(&scores.map(|score| (score - scores[0]) as f32));
        self.habits.trust = trusts[best];
        scores[best]
    }

    /// Stage 2-(ii): draws each user's cluster anew, and adds their posterior to `sums`, if any.
    pub fn draw(&mut self, evidence: &Evidence, sums: Option<&mut Table<Lanes>>) {
        self.chance = self.chance.of("next");
        let drawn = match sums {
            Some(sums) => sums.update(|users, sums| draw(self, evidence, users, sums)),
            None => chunked(self.labels.len(), |users| draw(self, evidence, users, &mut [])),
        };
        self.labels = drawn.concat();
    }

    /// The users' posteriors, averaged over `sweeps` of both stages.
    pub fn memberships(&mut self, sweeps: usize) -> Table<Shares> {
        let mut sums = Table::zeros(self.data.users(), blocks(self.clusters()));
        for _ in 0..sweeps {
            let evidence = self.estimate(1);
            self.draw(&evidence, Some(&mut sums));
        }
        Table::build(sums.len(), sums.width(), |user, row| {
            for (out, &sum) in row.iter_mut().zip(sums.row(user)) {
                *out = Shares::new(sum * (1.0 / sweeps as f32));
            }
        })
    }

    /// The model in which each rating counts in every cluster by its user's membership.
    pub fn finish(mut self, memberships: Table<Shares>) -> Clusters {
        let likeliest = |user| Shares::likeliest(memberships.row(user));
        self.labels =
            chunked(memberships.len(), |users| users.map(likeliest).collect::<Vec<_>>()).concat();
        let (census, affinity) = self.affinity(self.habits.trust);
        let (cells, verdicts, volumes) = cells(&self, &memberships);
        Clusters {
            levels: self.habits.typed.levels.iter().map(|&level| level.into()).collect(),
            sizes: census.sizes,
            affinity,
            cells,
            verdicts,
            volumes,
            labels: self.labels,
            memberships,
            habits: Some(self.habits),
        }
    }
}

/// The more raters an item has, the more evenly they tend to be spread over the clusters.
#[inline(always)]
fn firmness(raters: f32) -> f32 {
    (raters + 1.0).powf(0.5)
}

/// The evenness and the consensus that best foretell each rating from its item's others.
#[multiversion(targets = "simd")]
fn likeliest_pulls(sampler: &Sampler, items: &[Counts], volumes: &PerCluster) -> (f32, f32) {
    let evennesses = Lanes::from_fn(|power| (1 << power) as f32 / 16.0);
    let consensuses = Lanes::from_fn(|step| step as f32 / (LANES - 1) as f32);
    let parts = chunked(items.len(), |range| {
        let (mut posterior, mut fits) = (sampler.habits.plain.posterior(), [Lanes::ZERO; 2]);
        for counts in &items[range] {
            posterior.observe(counts);
            let totals = counts.map(|count| (count[0] + count[1] + count[2] + count[3]).sum());
            let (others, everybody) = (totals[0] + totals[1] - 1.0, sampler.by_everybody(totals));
            let pulls = evennesses * firmness(others);
            for block in 0..blocks(sampler.clusters()) {
                let (_, member) = posterior.predictions(block);
                let raters = counts[0][block] + counts[1][block];
                for lane in (0..LANES).filter(|&lane| raters[lane] > 0.0 && others > 0.0) {
                    let lift =
                        (pulls + (raters[lane] - 1.0) / volumes[block][lane]) / (pulls + others);
                    fits[0] += lift.ln() * raters[lane];
                    for opinion in 0..2 {
                        let own = member[opinion][lane];
                        fits[1] += (consensuses * (everybody[opinion] - own) + own).ln()
                            * counts[opinion][block][lane];
                    }
                }
            }
        }
        fits
    });
    let best =
        |which: usize| argmax(&parts.iter().fold(Lanes::ZERO, |sum, fits| sum + fits[which]).0);
    (evennesses[best(0)], consensuses[best(1)])
}

#[multiversion(targets = "simd")]
fn outcomes(sampler: &Sampler, volumes: &PerCluster) -> Table<Outcome> {
    let (Habits { plain, evenness, consensus, .. }, width) =
        (&sampler.habits, blocks(sampler.clusters()));
    let mut outcomes = Table::zeros(sampler.shared, 2 * width);
    outcomes.update(|items, rows| {
        let mut posterior = plain.posterior();
        for (item, row) in items.zip(rows.chunks_mut(2 * width)) {
            let (votes, tally) = (sampler.data.raters().row(item), sampler.data.tallies()[item]);
            let counts = count_votes(votes, &sampler.labels);
            posterior.observe(&counts);
            let everybody = sampler.by_everybody([tally.dislikes as f32, tally.likes as f32]);
            let others = votes.len().saturating_sub(1) as f32;
            let pull = evenness * firmness(others);
            let per_rater = 1.0 / (others + pull);
            for block in 0..width {
                let raters = counts[0][block] + counts[1][block];
                let lift = (raters / volumes[block] + pull) * per_rater;
                let own_lift =
                    ((raters - 1.0).max(Lanes::ZERO) / volumes[block] + pull) * per_rater;
                let (outsider, member) = posterior.predictions(block);
                for opinion in 0..2 {
                    let common = consensus * everybody[opinion];
                    row[opinion * width + block] = Outcome::new(
                        lift * (outsider[opinion] * (1.0 - consensus) + common),
                        own_lift * (member[opinion] * (1.0 - consensus) + common),
                    );
                }
            }
        }
    });
    outcomes.with_width(width)
}

/// One user's part of [`Sampler::score`], at each of three trusts.
#[multiversion(targets = "simd")]
fn left_out(sampler: &Sampler, evidence: &Evidence, user: usize, trusts: [f32; 3]) -> [f32; 3] {
    /// So that a few very active users do not decide.
    const RATINGS_EACH: usize = 200;
    let (width, mut posteriors) = (blocks(sampler.clusters()), [NOTHING; 3]);
    for block in 0..width {
        let (alone, friends) = evidence.of_user(sampler.data, &sampler.labels, user, block);
        for (posterior, trust) in posteriors.iter_mut().zip(trusts) {
            posterior[block] = alone + friends * trust;
        }
    }
    for posterior in &mut posteriors {
        softmax(&mut posterior[..width]);
    }
    let mut scores = [0.0; 3];
    for rating in spread(sampler.data.ratings(User(user as u32)), RATINGS_EACH) {
        let mut surprises = [Lanes::ZERO; 3];
        for block in 0..width {
            let own = sampler.labels[user].into();
            let surprise = (evidence.of_ratings(&[*rating], own, block) * -1.0).exp();
            for (sum, posterior) in surprises.iter_mut().zip(&posteriors) {
                *sum += posterior[block] * surprise;
            }
        }
        for (score, surprise) in scores.iter_mut().zip(surprises) {
            *score -= ln(surprise.sum());
        }
    }
    scores
}

#[multiversion(targets = "simd")]
fn draw(
    sampler: &Sampler,
    evidence: &Evidence,
    users: std::ops::Range<usize>,
    sums: &mut [Lanes],
) -> Vec<u8> {
    let width = blocks(sampler.clusters());
    let mut posteriors = Vec::with_capacity(users.len() * width);
    for user in users.clone() {
        for block in 0..width {
            let (alone, friends) = evidence.of_user(sampler.data, &sampler.labels, user, block);
            posteriors.push(alone + friends * sampler.habits.trust);
        }
    }
    let mut labels = Vec::with_capacity(users.len());
    for (user, posterior) in users.zip(posteriors.chunks_mut(width)) {
        softmax(posterior);
        labels.push(sampler.chance.at(user).pick(&flat(posterior)[..sampler.clusters()]) as u8);
    }
    sums.iter_mut().zip(posteriors).for_each(|(sum, posterior)| *sum += posterior);
    labels
}

#[multiversion(targets = "simd")]
fn cells(
    sampler: &Sampler,
    memberships: &Table<Shares>,
) -> (Table<Cells>, Table<Verdict>, Vec<Lanes>) {
    let (data, Habits { typed: prior, evenness, .. }) = (sampler.data, &sampler.habits);
    let (clusters, width) = (sampler.clusters(), memberships.width());
    let parts = chunked(data.users(), |users| {
        let mut sums = NOTHING;
        for user in users {
            for (sum, shares) in sums.iter_mut().zip(memberships.row(user)) {
                *sum += shares.get() * data.ratings(User(user as u32)).len() as f32;
            }
        }
        sums
    });
    let ratings =
        |block: usize| parts.iter().fold(Lanes::splat(1e-3), |sum, part| sum + part[block]);
    let total: f32 = (0..width).map(|block| ratings(block).sum()).sum();
    let volumes: Vec<_> = (0..width).map(|block| ratings(block) / total).collect();

    let mut cells = Table::zeros(data.items() + 1, width);
    let verdicts = cells.update(|items, rows| {
        let (mut posterior, mut verdicts) = (prior.posterior(), Vec::new());
        for (item, row) in items.zip(rows.chunks_mut(width)) {
            let (votes, mut counts) = (data.raters().row(item), [NOTHING; 2]);
            for block in 0..width {
                let (mut all, mut likes) = (Lanes::ZERO, Lanes::ZERO);
                for vote in votes {
                    let shares = memberships.at(vote.user(), block).get();
                    all += shares;
                    likes += shares * f32::from(u8::from(vote.liked()));
                }
                (counts[0][block], counts[1][block]) = ((all - likes).max(Lanes::ZERO), likes);
            }
            posterior.observe(&counts);
            let pull = evenness * firmness(votes.len() as f32);
            for (block, out) in row.iter_mut().enumerate() {
                let (mut mean, mut best) = (Lanes::ZERO, BestLevels::NONE);
                for (h, &level) in prior.levels.iter().enumerate() {
                    let probability = posterior.of(h, block);
                    mean += probability * level;
                    best.offer(h, probability);
                }
                let raters = counts[0][block] + counts[1][block] + volumes[block] * pull;
                *out = Cells::new(mean, raters / (votes.len() as f32 + pull));
                best.append(best.scores, clusters - block * LANES, &mut verdicts);
            }
        }
        verdicts
    });
    (cells, Table::new(clusters, verdicts.concat()), volumes)
}
