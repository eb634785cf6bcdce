//! Which of a header's or an object's names stands for which of Kith's columns.

use super::error::quote;
use super::{Error, Kind};

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    User,
    Friend,
    Item,
    Liked,
    Stars,
    /// Labels or stars: only the values and the thresholds can tell.
    Rating,
    At,
    Tags,
    Hidden,
    Author,
}

const COLUMNS: usize = Column::Author as usize + 1;

/// Each column's names, without case or separators. Where several are present the first counts.
type Vocabulary = [(Column, &'static [&'static str])];

#[rustfmt::skip]
const RATINGS: &Vocabulary = &[
    (Column::User, &["user", "userid", "uid", "customerid", "memberid", "username"]),
    (Column::Item, &["item", "itemid", "iid", "movieid", "productid", "bookid", "movie", "product"]),
    (Column::Liked, &["liked", "like", "isliked", "label"]),
    (Column::Stars, &["stars", "star", "starrating"]),
    (Column::Rating, &["rating", "score"]),
    (Column::At, &["at", "timestamp", "ratedat", "updatedat", "createdat", "datetime", "ts", "date", "time"]),
];

#[rustfmt::skip]
const FRIENDSHIPS: &Vocabulary = &[
    (Column::User, &["user", "userid", "user1", "userid1", "user1id", "usera", "source", "from", "follower", "followerid", "truster", "trustor"]),
    (Column::Friend, &["friend", "friendid", "user2", "userid2", "user2id", "userb", "target", "to", "followee", "followeeid", "trustee"]),
];

/// Not `movie` or `product`: one such value would make its row pass for the header.
#[rustfmt::skip]
const ITEMS: &Vocabulary = &[
    (Column::Item, &["item", "itemid", "iid", "movieid", "productid", "bookid", "id"]),
    (Column::Tags, &["tags", "tag", "genres", "genre", "categories", "category", "labels"]),
    (Column::Hidden, &["hidden", "ishidden", "hide"]),
    (Column::Author, &["author", "authorid"]),
];

/// Columns that may be left out, so that a slip in their name would lose their values unnoticed.
const OPTIONAL: [(Kind, Column, &str); 4] = [
    (Kind::Ratings, Column::At, "timestamp"),
    (Kind::Items, Column::Tags, "tags"),
    (Kind::Items, Column::Hidden, "hidden"),
    (Kind::Items, Column::Author, "author"),
];

fn vocabulary(kind: Kind) -> &'static Vocabulary {
    match kind {
        Kind::Ratings => RATINGS,
        Kind::Friendships => FRIENDSHIPS,
        Kind::Items => ITEMS,
    }
}

/// The columns that every row needs, by their own names.
pub fn required(kind: Kind) -> &'static str {
    match kind {
        Kind::Ratings => "`user`, `item`, and `liked` or `stars`",
        Kind::Friendships => "`user` and `friend`",
        Kind::Items => "`item`",
    }
}

/// Where each column is among a row's cells.
pub struct Layout {
    kind: Kind,
    names: Vec<String>,
    /// A position, and the rank of the name there among the column's names.
    found: [Option<(usize, usize)>; COLUMNS],
    repeated: Option<usize>,
}

impl Layout {
    pub fn new(kind: Kind, names: Vec<String>) -> Self {
        let (mut found, mut repeated) = ([None; COLUMNS], None);
        for (position, name) in names.iter().enumerate() {
            let Some((column, rank)) = recognise(kind, name) else { continue };
            match &mut found[column as usize] {
                Some((_, best)) if *best == rank => repeated = Some(position),
                Some((_, best)) if *best < rank => {}
                slot => *slot = Some((position, rank)),
            }
        }
        Self { kind, names, found, repeated }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn position(&self, column: Column) -> Option<usize> {
        self.found[column as usize].map(|(position, _)| position)
    }

    pub fn recognised(&self) -> usize {
        self.found.iter().flatten().count()
    }

    /// The first column that every row needs and that is not here.
    pub fn missing(&self) -> Option<&'static str> {
        use Column::{Friend, Item, Liked, Rating, Stars, User};
        let needed: &[(&str, &[Column])] = match self.kind {
            Kind::Ratings => {
                &[("user", &[User]), ("item", &[Item]), ("liked", &[Liked, Stars, Rating])]
            }
            Kind::Friendships => &[("user", &[User]), ("friend", &[Friend])],
            Kind::Items => &[("item", &[Item])],
        };
        let is_absent = |column: &Column| self.position(*column).is_none();
        needed.iter().find(|(_, columns)| columns.iter().all(is_absent)).map(|(name, _)| *name)
    }

    /// Refuses names that leave a column missing, doubled or misspelt.
    pub fn check(self) -> Result<Self, Error> {
        if let Some(name) = self.missing() {
            let (kind, required) = (self.kind, required(self.kind));
            let detail = format!("`{name}` is missing; {kind} need {required}");
            return Err(Error::new("missing_column", detail));
        }
        if let Some(position) = self.repeated {
            let detail = format!("{} is there twice", quote(&self.names[position]));
            return Err(Error::new("repeated_column", detail));
        }
        let is_slip = |name: &str, meant: &str| {
            name.len().abs_diff(meant.len()) <= 1
                && strsim::osa_distance(&name.to_ascii_lowercase(), meant) == 1
        };
        for (kind, column, meant) in OPTIONAL {
            if kind == self.kind
                && self.position(column).is_none()
                && let Some(name) = self.names.iter().find(|name| is_slip(name, meant))
            {
                let detail =
                    format!("{} is unknown; rename it to `{meant}` or remove it", quote(name));
                return Err(Error::new("misspelt_column", detail));
            }
        }
        Ok(self)
    }
}

fn recognise(kind: Kind, name: &str) -> Option<(Column, usize)> {
    let mut plain = name.to_ascii_lowercase();
    plain.retain(char::is_alphanumeric);
    vocabulary(kind).iter().find_map(|(column, names)| {
        names.iter().position(|known| *known == plain).map(|rank| (*column, rank))
    })
}
