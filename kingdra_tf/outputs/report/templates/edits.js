// From any sequence of actions to one valid set of edits. Nothing here touches the page.
//
// Actions:
//   { type: "rename", cluster, name }      an empty name restores the first one
//   { type: "merge", cluster, others }     `cluster` keeps its number and name
//   { type: "unmerge", cluster }
//   { type: "split", cluster, parts }      one part calls the split off
//   { type: "move", keys, cluster }        a null cluster puts the samples back
//   { type: "discard" }

class Edits {
  names = new Map(); // cluster -> name
  mergedInto = new Map(); // cluster -> the one that survives it, which is itself never merged away
  splits = new Map(); // cluster -> parts
  moves = new Map(); // sample's key -> cluster, which may since have been merged away

  /** `homeOf(key)` is the cluster that the model put a sample in, and `sizeOf(cluster)` its size. */
  constructor(actions, homeOf, sizeOf) {
    for (const action of actions) this[action.type](action);
    for (const [key, target] of this.moves) {
      if (this.survivor(homeOf(key)) === this.survivor(target)) this.moves.delete(key);
      else this.moves.set(key, this.survivor(target));
    }
    for (const [cluster, parts] of this.splits) {
      const left = sizeOf(cluster) - [...this.moves.keys()].filter((key) => homeOf(key) === cluster).length;
      this.split({ cluster, parts: Math.min(parts, left) });
    }
  }

  survivor(cluster) {
    return this.mergedInto.get(cluster) ?? cluster;
  }

  absorbedBy(cluster) {
    return [...this.mergedInto.keys()].filter((other) => this.mergedInto.get(other) === cluster);
  }

  rename({ cluster, name }) {
    if (name) this.names.set(this.survivor(cluster), name);
    else this.names.delete(this.survivor(cluster));
  }

  merge({ cluster, others }) {
    const kept = this.survivor(cluster);
    for (const other of others) {
      const gone = this.survivor(other);
      if (gone === kept) continue;
      for (const member of [gone, ...this.absorbedBy(gone)]) this.mergedInto.set(member, kept);
      this.names.delete(gone);
      this.splits.delete(gone);
      this.splits.delete(kept);
    }
  }

  unmerge({ cluster }) {
    for (const member of this.absorbedBy(this.survivor(cluster))) this.mergedInto.delete(member);
  }

  split({ cluster, parts }) {
    const isMerged = this.mergedInto.has(cluster) || this.absorbedBy(cluster).length > 0;
    if (parts >= 2 && !isMerged) this.splits.set(cluster, parts);
    else this.splits.delete(cluster);
  }

  move({ keys, cluster }) {
    for (const key of keys) {
      if (cluster === null) this.moves.delete(key);
      else this.moves.set(key, cluster);
    }
  }

  discard() {
    for (const part of [this.names, this.mergedInto, this.splits, this.moves]) part.clear();
  }

  /** Each merge's clusters, with the survivor first. */
  get merges() {
    return [...new Set(this.mergedInto.values())].map((kept) => [kept, ...this.absorbedBy(kept)]);
  }

  get count() {
    return this.names.size + this.merges.length + this.splits.size + this.moves.size;
  }

  /** The content of the edits file. */
  toJSON() {
    const asObject = (map) => (map.size ? Object.fromEntries(map) : undefined);
    const merge = this.mergedInto.size ? this.merges : undefined;
    return { rename: asObject(this.names), merge, split: asObject(this.splits), move: asObject(this.moves) };
  }
}
