// Every page works without scripts. These modules keep pages up to date, and keep what the reader typed.

import { sendInPlace } from "./cards.js";
import { copyOnClick, jumpOnSlash, keepFiltersAcrossTabs } from "./controls.js";
import { keepDrafts } from "./drafts.js";
import { follow } from "./live.js";
import { nameAccountInAddress, reloadOnOtherSignIn } from "./session.js";
import { reportZone, suggestZones } from "./zone.js";

nameAccountInAddress();
reloadOnOtherSignIn();
reportZone();
suggestZones();
keepDrafts();
keepFiltersAcrossTabs();
jumpOnSlash();
copyOnClick();
sendInPlace();
follow();
