-- A text id is stored once, here. Everything else, the log and the models included, holds numbers,
-- so deleting a user's row erases their id. Numbers are never used twice.
create table users (
    id   integer generated always as identity (minvalue 0 start 0) primary key,
    name text collate "C" not null unique
);

create table items (
    id     integer generated always as identity (minvalue 0 start 0 maxvalue 1073741822) primary key,
    name   text collate "C" not null unique,
    tags   text[] not null default '{}',
    hidden boolean not null default false,
    author integer
);
create index items_by_author on items (author) where author is not null;

-- No foreign keys and no second index: each would halve the speed of an import. A deletion finds
-- its rows in memory instead, while it holds the log's lock.
create table ratings (
    user_id integer not null,
    item_id integer not null,
    at      timestamptz not null,
    liked   boolean, -- null: seen, no opinion
    primary key (user_id, item_id)
);

create table friendships (
    user_id   integer not null,
    friend_id integer not null check (user_id < friend_id),
    primary key (user_id, friend_id)
);

-- What each commit did, in commit order and without gaps, for replicas to replay. The newest row
-- is never pruned. `at` tells apart two histories that reach the same `seq`, as after a restore.
create table changes (
    seq       bigint primary key,
    at        bigint not null, -- microseconds since 1970
    new_users integer[] not null,
    packed    bytea not null
);
alter table changes alter new_users set storage external, alter packed set storage external;
insert into changes values (0, extract(epoch from now()) * 1e6, '{}', '');

create table models (
    id         bigint generated always as identity primary key,
    created_at timestamptz not null default clock_timestamp(),
    seconds    double precision not null,
    summary    jsonb not null
);

-- In parts, as one value can hold no more than 1 GB.
create table model_parts (
    model bigint references models on delete cascade,
    part  integer,
    bytes bytea not null,
    primary key (model, part)
);
alter table model_parts alter bytes set storage external;

-- One row: the model that answers, and whether an operator chose it.
create table serving (
    only_row boolean primary key default true check (only_row),
    model    bigint references models,
    pinned   boolean not null default false
);
insert into serving default values;

create table refits (
    id          bigint generated always as identity primary key,
    -- null: started by the timer
    request     jsonb,
    status      text not null default 'queued'
                check (status in ('queued', 'running', 'succeeded', 'failed')),
    stage       text,
    attempts    integer not null default 0,
    -- the last change that the fit saw
    seq         bigint,
    started_at  timestamptz,
    finished_at timestamptz,
    model       bigint,
    error       text
);
