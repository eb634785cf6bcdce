//! Where two steps lead: from an item through its raters, or from a user through their friends,
//! to the items that those people rate.

use super::link::{Link, Rival};
use crate::estimator::rows::{Rows, Table, chunked};
use crate::estimator::{Data, Dataset, Rating, User};

/// The most items that are kept for one walk, and for each person that it goes through.
const LINKS: usize = 64;
const LINKS_PER_PERSON: usize = 12;
/// Ratings that all walks of a kind may visit: this many, or so many for each rating.
const VISITS: usize = 200_000_000;
const VISITS_PER_RATING: usize = 20;
/// Fetching a person's ratings takes as long as visiting this many.
const VISITS_PER_PERSON: usize = 60;
/// Walks end at this many of the most rated items, and at any others with enough ratings.
const DESTINATIONS: usize = 8192;
const ENOUGH_RATINGS: u32 = 4;
/// The users with most friends, from whom walks start. Others are in few circles.
const HUBS: usize = 20_000;
/// Someone with more ratings than this says little by any one of them, and is passed over.
const MOST_RATINGS: usize = 2048;

/// The ratings by which a rater or a friend speaks for others.
#[inline(always)]
pub fn telling(data: &impl Data, user: User) -> &[Rating] {
    Some(data.ratings(user)).filter(|ratings| ratings.len() <= MOST_RATINGS).unwrap_or(&[])
}

/// How much a rating shows of what its user picks. A dislike still shows something.
#[inline(always)]
pub fn interest(rating: Rating) -> f32 {
    [0.5, 1.0][usize::from(rating.is_like())]
}

/// What each of `count` things weighs. Someone who rates a lot says less by each rating.
#[inline(always)]
pub fn discount(count: usize) -> f32 {
    1.0 / (count as f32 + 3.0).sqrt()
}

/// For each item, what its raters rate. Active users count for less.
pub fn neighbours(data: &Dataset) -> Rows<Link> {
    let raters = data.raters();
    let voice = |user| discount(data.ratings(user).len());
    let through = |item| raters.row(item).iter().map(|vote| User(vote.user() as u32));
    walk(data, data.items(), 2, through, voice)
}

/// For each user with many friends, what those friends rate.
pub fn circles(data: &Dataset) -> Rows<Link> {
    let friends = |user| data.friends(User(user as u32));
    let mut degrees: Vec<_> = (0..data.users()).map(|user| friends(user).len()).collect();
    let least = *degrees.select_nth_unstable(data.users().saturating_sub(HUBS)).1;
    let voice = |user| discount(data.ratings(user).len()) * discount(data.friends(user).len());
    walk(data, data.users(), least.max(2), |user| friends(user).iter().copied(), voice)
}

/// A walk from each source that leads `through` at least `least` people, each with their `voice`.
/// Where the budget is short it stops early. People come from the least active, who are both the
/// cheapest and the most telling.
fn walk<People: ExactSizeIterator<Item = User>>(
    data: &Dataset,
    sources: usize,
    least: usize,
    through: impl Fn(usize) -> People + Sync,
    voice: impl Fn(User) -> f32 + Sync,
) -> Rows<Link> {
    let tallies = data.tallies();
    let rated = tallies.iter().filter(|tally| tally.total() >= ENOUGH_RATINGS).count();
    let ends = rated.clamp(DESTINATIONS, Link::SLOTS).min(data.items());
    let voices = Table::build(data.users(), 1, |user, out| out[0] = voice(User(user as u32)));
    let cost = |source| match through(source) {
        people if people.len() < least => 0,
        people => people.map(|user| telling(data, user).len() + VISITS_PER_PERSON).sum(),
    };
    let costs = chunked(sources, |sources| sources.map(cost).collect::<Vec<_>>()).concat();
    let allowance = allowance(&costs, VISITS.max(VISITS_PER_RATING * data.rating_count()));

    let room = || (vec![0.0_f32; ends], vec![0_u32; ends + 1], Vec::new());
    Rows::build_with(sources, room, |(sums, reached, rivals), source, out| {
        if costs[source] == 0 {
            return;
        }
        let (sums, reached) = (&mut sums[..], &mut reached[..]);
        let (mut count, mut visits, mut people) = (0, 0, 0);
        for user in through(source) {
            let (ratings, voice) = (telling(data, user), voices.at(user.index(), 0));
            if visits > allowance {
                break;
            }
            (visits, people) = (visits + ratings.len() + VISITS_PER_PERSON, people + 1);
            for &rating in ratings {
                let Some(sum) = sums.get_mut(rating.item().index()) else { break };
                reached[count] = rating.item().0;
                count += usize::from(sum.to_bits() == 0);
                *sum += voice * interest(rating);
            }
        }
        rivals.clear();
        let rival = |slot: usize| Rival::new(slot, std::mem::take(&mut sums[slot]));
        rivals.extend(reached[..count].iter().map(|&slot| slot as usize).map(rival));
        Rival::keep_best(rivals, LINKS.min(LINKS_PER_PERSON * people));
        // A link's weight cannot pass 1, and only the ratios matter.
        let all = through(source).len();
        let scale = all as f32 / people as f32 * discount(all) / 16.0;
        out.extend(rivals.iter().map(|rival| Link::new(rival.slot(), rival.score() * scale)));
    })
}

/// The most that one walk may cost, for all of them together to stay within the budget.
fn allowance(costs: &[usize], budget: usize) -> usize {
    let total = |cap: usize| costs.iter().map(|&cost| cap.min(cost)).sum::<usize>();
    let caps: Vec<_> = (16..64).map(|halves| (f64::from(halves) / 2.0).exp2() as usize).collect();
    caps[caps.partition_point(|&cap| total(cap) <= budget).saturating_sub(1)]
}
