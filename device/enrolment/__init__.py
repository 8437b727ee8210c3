"""What goes into an enrolment: a person's particulars, their dates and hours, and captures that pass the checks."""
