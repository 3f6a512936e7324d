# Phone numbers that are kept for fiction. The British and French mobile ranges are left out, since phonenumbers takes
# them for invalid. Any other number is that library's example with its last four digits drawn again.
US: {mobile: "{201|312|415|617|702}55501##", landline: "{212|303|404|503|713}55501##"}
CA: {mobile: "{416|514|604}55501##", landline: "{403|613|902}55501##"}
GB: {landline: "{2079460|1134960|1614960}###"}
DE: {landline: "{3023125|6990009|4066969}###"}
FR: {landline: "{19900|26191|46571}####"}
AU: {landline: "[2378]5550####"}
SE: {mobile: "7017406[1-9]#"}
