// The page's data, as `../mod.rs` writes it, and the types that the scripts share.

declare const d3: typeof import("d3-hierarchy");

interface ReportData {
  statistics: {
    modules: number;
    bytes: number;
    size_after: { name: string; bytes: number }[];
    best: string;
    best_lossless: string;
  };
  failed: number;
  labels: string[];
  modules: ModuleData[];
}

interface ModuleData {
  path: string;
  raw: number;
  shrunk: number;
  packed: number;
  group: number;
  parts: LabelledBytes[];
  passes: LabelledBytes[];
}

type LabelledBytes = [label: number, bytes: number];
type Measure = "raw" | "shrunk" | "packed";

/** A folder, or a module. */
interface Item {
  name: string;
  parent?: Item;
  children?: Item[];
  module?: ModuleData;
}

/** An item that the search lets through, with its size. */
type SizedItem = import("d3-hierarchy").HierarchyNode<Item>;
type Tile = import("d3-hierarchy").HierarchyRectangularNode<Item>;

interface BarRow {
  name: string;
  bytes: number;
  isBest?: boolean;
}
