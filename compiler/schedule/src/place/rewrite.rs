//! Adds the nodes that bring a value where its producer cannot, or that keep it out of a full file for a while.

use std::rc::Rc;

use flow_machine::FileId;
use itertools::Itertools;

use super::{Failure, Placer, Progress, Spot};
use crate::fabric::{Form, Forms};
use crate::graph::{Meaning, Node, NodeId, Order, Role, Use, ValueId, Word};

impl Placer<'_> {
    /// Puts a copy before the readers in `file`, on the last leg of a shortest way there from `node`.
    pub(super) fn copy(&mut self, node: NodeId, form: usize, value: ValueId, file: FileId) {
        let fabric = self.fabric;
        let graph = &self.placement.graph;
        let forms = graph.nodes[node].forms.clone();
        let index = graph.values[value].producer.map_or(0, |(_, index)| index);
        let hops = |file| fabric.hops(fabric.result(&forms[form], index), file);
        let reaches = |mover: &Form, file| fabric.hops(fabric.result(mover, 0), file) == 0;
        let is_nearer = |mover: &Form| mover.files().all(|input| hops(input) < hops(file));
        let movers = fabric.movers.iter().filter(|mover| reaches(mover, file) && is_nearer(mover));

        // The node's own operands count too, as it may read its last result.
        let own = graph.nodes[node].operands.iter().zip(&forms[form].feeds).enumerate();
        let own = own.filter(|(_, (operand, _))| operand.value == value);
        let own = own.filter_map(|(place, (_, feed))| Some(((node, place), feed.file?)));
        let placed = graph.values[value]
            .users
            .iter()
            .filter_map(|&user| Some((user, self.placement.file_read(user)?)));
        let unreached = placed.chain(own).filter(|&(_, file)| hops(file) > 0).collect_vec();
        let movers =
            movers.max_set_by_key(|mover| unreached.iter().filter(|(_, file)| reaches(mover, *file)).count());
        let users = unreached
            .iter()
            .filter(|(_, file)| reaches(movers[0], *file))
            .map(|&(user, _)| user)
            .collect_vec();
        let copy = self.add_copy(node, value, movers.into_iter().cloned().collect(), &users);
        self.placement.graph.values[copy].copy_of = Some(value);
    }

    /// Whether a result would wait too long for its last readers. They then get a copy, made on the way.
    pub(super) fn relay(&mut self, node: NodeId, spot: Spot) -> bool {
        let (placement, longest) = (&self.placement, self.attempt.longest_stay);
        let written = spot.time + self.fabric.latency(self.form(node, spot.form)) - 1;
        let overdue = placement.graph.nodes[node].results.iter().find_map(|&value| {
            let own = placement.stays[value].iter().filter(|stay| stay.distance == 0 && !stay.kept);
            Some((value, own.map(|stay| stay.last_read).max().filter(|last| last - written >= longest)?))
        });
        let Some((value, last)) = overdue else { return false };
        let aim = ((written + last) / 2).max(last - longest * 3 / 4);
        let is_late = |user: &(NodeId, usize)| {
            placement.spots[user.0].is_some_and(|spot| spot.time > aim.max(written + longest * 3 / 4))
        };
        let users = placement.graph.values[value].users.iter().copied().filter(is_late).collect_vec();
        let copy = self.add_copy(node, value, self.fabric.movers.clone(), &users);
        self.progress[self.placement.graph.producer(copy).expect("it was just added")].aim = aim;
        true
    }

    /// Relieves a node of one write: by a second issue if that is cheap or the only way, else by a copy.
    pub(super) fn part(&mut self, node: NodeId, form: usize, value: ValueId, file: FileId) {
        let (fabric, graph) = (self.fabric, &self.placement.graph);
        let index = graph.values[value].producer.map_or(0, |(_, index)| index);
        let result = fabric.result(&graph.nodes[node].forms[form], index);
        let is_spare = |input| {
            graph.nodes[node]
                .results
                .iter()
                .all(|&other| other == value || self.placement.stay(other, input).is_none())
        };
        let movers = fabric.movers.iter().filter(|mover| {
            fabric.hops(fabric.result(mover, 0), file) == 0
                && mover
                    .files()
                    .all(|input| input != file && fabric.hops(result, input) == 0 && is_spare(input))
        });
        let movers: Forms = movers.cloned().collect();
        let users = self.readers(value, file);
        let is_copy = |&(user, _): &(NodeId, usize)| graph.nodes[user].role == Role::Copy;
        if movers.is_empty() || users.iter().all(is_copy) || self.has_spare_issue(node) {
            self.reissue(node, value, &users);
        } else {
            let copy = self.add_copy(node, value, movers, &users);
            self.placement.graph.values[copy].copy_of = Some(value);
        }
    }

    /// Whether a node's units are idle enough to run all their nodes twice.
    pub(super) fn has_spare_issue(&self, node: NodeId) -> bool {
        self.placement.graph.nodes[node]
            .forms
            .iter()
            .filter_map(Form::unit)
            .all(|unit| self.demand[unit] <= 0.5)
    }

    /// Of the values that wait in a file for their producers, the one that is next read or written furthest away.
    pub(super) fn spillable(&self, node: NodeId, file: FileId) -> Option<ValueId> {
        let (placement, graph) = (&self.placement, &self.placement.graph);
        let rank = self.progress[node].rank;
        let next_touches = self.pressures[file].open.iter().filter_map(|&value| {
            let producer = graph.producer(value)?;
            let is_under_way =
                self.progress[producer].rank <= rank && graph.nodes[producer].role != Role::Work;
            if producer == node || is_under_way || graph.nodes[node].operands.contains(&Use::from(value)) {
                return None;
            }
            if self.fabric.pad.is_none() && !self.is_repeatable(producer) && self.shelters(file).is_empty() {
                return None;
            }
            let users = graph.values[value]
                .users
                .iter()
                .map(|user| user.0)
                .filter(|&user| placement.spots[user].is_none());
            let ranks = users.chain([producer]).map(|other| self.progress[other].rank);
            Some((ranks.filter(|&other| other >= rank).min().unwrap_or(rank), value))
        });
        next_touches.max().map(|(_, value)| value)
    }

    /// Frees a register of `file` for `node`, until just before the next placed read of the value in it.
    pub(super) fn make_room(&mut self, node: NodeId, file: FileId) -> Result<(), Failure> {
        let value = self.spillable(node, file).ok_or(Failure::Full(file))?;
        let producer = self.placement.graph.producer(value).ok_or(Failure::Full(file))?;
        let users = self.readers(value, file);
        match &self.fabric.pad {
            _ if self.is_repeatable(producer) => self.reissue(node, value, &users),
            Some((stores, loads)) => {
                let store = self.spill(value, producer, stores);
                let reload = Node {
                    word: Some(Word::Spilt(store)),
                    after: vec![Order { node: store, distance: 0 }],
                    ..Node::new(
                        Role::Reload,
                        loads.clone(),
                        Vec::new(),
                        self.placement.graph.nodes[store].span,
                    )
                };
                let reloaded = self.add_value(value);
                self.add_node(reload, vec![reloaded], self.progress[node].rank, 0);
                self.redirect(&users, value, reloaded);
            }
            None => _ = self.add_copy(node, value, self.shelters(file), &users),
        }
        Ok(())
    }

    /// Whether issuing a node again is the best way to get its value back.
    fn is_repeatable(&self, node: NodeId) -> bool {
        let node = &self.placement.graph.nodes[node];
        let reads_nothing = node.forms.iter().all(|form| form.files().next().is_none());
        // Placed now, it could leave no time for a write that must follow it.
        let is_free = node.before.iter().all(|write| self.placement.spots[write.node].is_some());
        is_free && (node.role == Role::Source || (self.fabric.pad.is_none() && reads_nothing))
    }

    /// The movers whose own files have room to hold a value for `file`.
    fn shelters(&self, file: FileId) -> Forms {
        let has_room =
            |input: FileId| input != file && self.pressures[input].has_opening(self.attempt.room[input] - 2);
        self.fabric.movers.iter().filter(|mover| mover.files().all(has_room)).cloned().collect()
    }

    /// The node that stores a value in the scratchpad.
    fn spill(&mut self, value: ValueId, producer: NodeId, stores: &Forms) -> NodeId {
        let graph = &self.placement.graph;
        // A store that is placed already may be too late for another load.
        let is_pending =
            |&user: &NodeId| graph.nodes[user].role == Role::Spill && self.placement.spots[user].is_none();
        if let Some(store) = graph.values[value].users.iter().map(|user| user.0).find(is_pending) {
            return store;
        }
        let store = Node::new(Role::Spill, stores.clone(), vec![value.into()], graph.nodes[producer].span);
        let word = Some(Word::Spilt(graph.nodes.next_idx()));
        let Progress { rank, aim, .. } = self.progress[producer];
        let latency = self.fabric.latency(&graph.nodes[producer].forms[0]);
        self.add_node(Node { word, ..store }, Vec::new(), rank, aim + latency)
    }

    /// Gives `users` the value from a second issue of its producer, placed before `node`.
    fn reissue(&mut self, node: NodeId, value: ValueId, users: &[(NodeId, usize)]) {
        let (producer, index) =
            self.placement.graph.values[value].producer.expect("only a result is issued again");
        let mut again = self.placement.graph.nodes[producer].clone();
        again.role = Role::Source;
        let results = again.results.iter().map(|&result| self.add_value(result)).collect_vec();
        let repeated = results[index];
        self.add_node(again, results, self.progress[node].rank, 0);
        self.redirect(users, value, repeated);
    }

    /// Gives a kept value a copy to itself where its other readers need it for longer than one register can serve.
    pub(super) fn separate_keeps(&mut self) {
        for keep in self.placement.graph.exits.clone() {
            let value = self.placement.graph.nodes[keep].operands[0].value;
            let stay =
                self.placement.stays[value].iter().find(|stay| stay.kept).zip(self.placement.written[value]);
            if stay.is_some_and(|(stay, written)| stay.distance > 1 || stay.last_read >= written + self.ii())
            {
                self.unplace(keep);
                self.add_copy(keep, value, self.fabric.movers.clone(), &[(keep, 0)]);
                self.enqueue(keep);
            }
        }
    }

    fn add_copy(
        &mut self,
        node: NodeId,
        value: ValueId,
        movers: Forms,
        users: &[(NodeId, usize)],
    ) -> ValueId {
        let graph = &self.placement.graph;
        let producer = graph.producer(value).unwrap_or(node);
        let copy = Node::new(Role::Copy, movers, vec![value.into()], graph.nodes[producer].span);
        // A copy for a later iteration follows its producer; any other waits for its readers.
        let is_early = |&(user, index): &(NodeId, usize)| {
            graph.nodes[user].role == Role::Keep || graph.nodes[user].operands[index].distance > 0
        };
        let follows = self.progress[producer].aim + self.fabric.latency(&graph.nodes[producer].forms[0]);
        let aim = if users.iter().all(is_early) { follows } else { 0 };
        let copied = self.add_value(value);
        self.add_node(copy, vec![copied], self.progress[node].rank, aim);
        self.redirect(users, value, copied);
        copied
    }

    fn readers(&self, value: ValueId, file: FileId) -> Vec<(NodeId, usize)> {
        let users = self.placement.graph.values[value].users.iter().copied();
        users.filter(|&user| self.placement.file_read(user) == Some(file)).collect()
    }

    fn redirect(&mut self, users: &[(NodeId, usize)], from: ValueId, to: ValueId) {
        users.iter().for_each(|&user| self.placement.graph.redirect(user, to));
        self.refresh(to);
        self.refresh(from);
    }

    /// Another value with the meaning of `like`, but never pinned.
    fn add_value(&mut self, like: ValueId) -> ValueId {
        let meaning =
            Meaning { invariant: None, ..Meaning::clone(&self.placement.graph.values[like].meaning) };
        self.placement.stays.push(Vec::new());
        self.placement.written.push(None);
        self.placement.graph.add_value(Rc::new(meaning))
    }

    fn add_node(&mut self, node: Node, results: Vec<ValueId>, rank: usize, aim: i32) -> NodeId {
        self.placement.spots.push(None);
        self.progress.push(Progress { rank, aim, evictions: 0 });
        let id = self.placement.graph.add(node, results);
        self.enqueue(id);
        id
    }
}
