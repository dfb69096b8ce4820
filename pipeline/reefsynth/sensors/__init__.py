"""What the vehicle senses besides photos: IMU, pressure, DVL, altimeter, multibeam and imaging sonar."""
