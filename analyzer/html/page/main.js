import { PageFrame } from "./shell/frame.js";
import { categoriesView } from "./views/categories.js";
import { findingsView } from "./views/findings.js";
import { flameView } from "./views/flame.js";
import { growthView } from "./views/growth.js";
import { leaksView } from "./views/leaks.js";
import { residentView } from "./views/resident.js";
import { timelineView } from "./views/timeline.js";

new PageFrame([
  { id: "findings", label: "Findings", render: findingsView },
  { id: "timeline", label: "Timeline", render: timelineView },
  { id: "flame", label: "Flame graph", render: flameView },
  { id: "leaks", label: "Leaks", render: leaksView },
  { id: "growth", label: "Growth", render: growthView },
  { id: "resident", label: "Resident", render: residentView },
  { id: "categories", label: "Categories", render: categoriesView },
]).start();
